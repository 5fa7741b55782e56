# These labels are model-labelled. The inbox is Sam Okafor's.
version: 1
states:
  - id: 01-saturday-lunch.txt
    hash: 6bb56e846f308bd1
    labels: {reply: expects}
  - id: 02-order-shipped.txt
    hash: 7e4e6008f3673aef
    labels: {reply: none}
  - id: 03-boiler-visit.txt
    hash: 4fa695872c6bb7c6
    labels: {reply: expects}
  - id: 04-sale-ends.txt
    hash: 8b0f2406a26996a4
    labels: {reply: none}
    note: An advertisement's questions are not meant to be answered.
  - id: 05-budget-sign-off.txt
    hash: 94135d1bfad73042
    labels: {reply: expects}
  - id: 06-thanks.txt
    hash: b550c145618183fd
    labels: {reply: none}
  - id: 07-own-message.txt
    hash: f7301cfe13a3206f
    labels: {reply: none}
    note: Sam sent this one, so it is Ines who owes the reply.
  - id: 08-water-off.txt
    hash: 9b5b425900b8b03c
    labels: {reply: none}
    note: It asks Sam to do something, but not to write back.
  - id: 09-reference.txt
    hash: 947d746ffe281f61
    labels: {reply: expects}
  - id: 10-cut-off.txt
    hash: cb7a6e7d79d3e526
    labels: {reply: unclear}
    note: It stops before Hana gets to the point.
  - id: 11-password-reset.txt
    hash: 611775adb320b6f0
    labels: {reply: none}
    note: Urgent, but nobody is waiting for an answer.
  - id: 12-quiet-nudge.txt
    hash: a49985cd4f1a9566
    labels: {reply: expects}
    note: There is no question mark, but Odile is waiting.
  - id: 13-newsletter.txt
    hash: 356b8dfdfbecee49
    labels: {reply: none}
  - id: 14-head-count.txt
    hash: f10bca6a9deb75da
    labels: {reply: expects}
  - id: 15-out-of-office.txt
    hash: a3cfe9de8a5d7ebb
    labels: {reply: none}
  - id: 16-buried-question.txt
    hash: 8b74d42f7219934e
    labels: {reply: expects}
    note: One real question, in the middle of the news.
  - id: 17-outage-fixed.txt
    hash: 3bc3eee16ddf79b6
    labels: {reply: none}
    note: Important, but already dealt with.
  - id: 18-attachment-only.txt
    hash: a1f058acc26fa754
    labels: {reply: unclear}
    note: Whatever is wanted is in scans that the state does not hold.
  - id: 19-bike-for-sale.txt
    hash: c255ca9929b4e187
    labels: {reply: expects}
  - id: 20-meeting-confirmed.txt
    hash: 8e96e305b9ee0482
    labels: {reply: none}
    note: The only question is Sam's own, quoted.
  - id: 21-invoice-query.txt
    hash: 1067d6b2910d7307
    labels: {reply: expects}
  - id: 22-appointment.txt
    hash: f47fe569e10aba16
    labels: {reply: none}
