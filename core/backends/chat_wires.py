"""The two chat protocols: OpenAI's completions and Anthropic's messages."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from .base import Transcript
from .chat_engines import Host
from .systemone_reply import usage, whole

Messages: TypeAlias = Sequence[Mapping[str, str]]

_REASONERS = ("o1", "o3", "o4", "gpt-5")  # they refuse any temperature but 1
_CLAUDE = re.compile(r"claude-(opus|sonnet|haiku)-(\d+)(?:[-.](\d{1,2})(?!\d))?")


@dataclass(frozen=True)
class Completion:
    transcript: Transcript
    input_tokens: int | None
    output_tokens: int | None
    tokens: Sequence[Any] = ()
    """Each with its likeliest rivals, where logprobs were sent."""


class Wire(Protocol):
    def body(
        self, model: str, messages: Messages, settings: Mapping[str, Any], schema: object
    ) -> dict[str, Any]:
        """`settings` have the names of Oumi's `generation`, and `user`."""

    def short_body(self, model: str, messages: Messages) -> dict[str, Any]:
        """For a reply of one letter, with its probabilities if the protocol has them."""

    def completion(self, data: Mapping[str, Any]) -> Completion:
        """Raises LookupError, TypeError or AttributeError if the envelope is malformed."""


@dataclass(frozen=True)
class OpenAI:
    host: Host
    is_openai: bool

    def body(
        self, model: str, messages: Messages, settings: Mapping[str, Any], schema: object
    ) -> dict[str, Any]:
        body = {
            "model": model,
            "messages": messages,
            "n": 1,
            self.host.limit_key: settings.get("max_new_tokens", 1024),
            "seed": settings.get("seed"),
            **{
                k: settings.get(k, 0.0)
                for k in ("temperature", "frequency_penalty", "presence_penalty")
            },
            **_set(settings, "top_p", "logit_bias", "stop_token_ids", "min_p", stop="stop_strings"),
            **dict(self.host.adds),
        }
        if self.is_openai:
            body |= _set(settings, "user")
        if self.is_openai and model.startswith(_REASONERS):
            body["temperature"] = 1.0
            body.pop("logit_bias", None)
        schema = schema or _configured_schema(settings)
        if schema and self.host.schema_key == "response_format":
            named = {"name": "Response", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        elif schema and self.host.schema_key:
            body[self.host.schema_key] = schema
        return {key: value for key, value in body.items() if key not in self.host.refuses}

    def short_body(self, model: str, messages: Messages) -> dict[str, Any]:
        body = {"model": model, "messages": messages, self.host.limit_key: 8, "temperature": 0}
        if re.match(r"gpt-[5-9]", model):  # they give logprobs only with reasoning off
            body["reasoning_effort"] = "none"
        return body | {"logprobs": True, "top_logprobs": 20}

    def completion(self, data: Mapping[str, Any]) -> Completion:
        choice = data["choices"][0]
        message = choice["message"]
        content = message.get("content") or ""
        reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
        return Completion(
            Transcript(
                _joined(content, "text"), str(reasoning), str(choice.get("finish_reason") or "")
            ),
            whole(usage(data, "prompt_tokens")),
            whole(usage(data, "completion_tokens")),
            (choice.get("logprobs") or {}).get("content") or (),
        )


class Anthropic:
    def body(
        self, model: str, messages: Messages, settings: Mapping[str, Any], schema: object
    ) -> dict[str, Any]:
        body: dict[str, Any] = {"model": model}
        if messages[0]["role"] == "system":
            body["system"], messages = messages[0]["content"], messages[1:]
        body |= {"messages": messages, "max_tokens": settings.get("max_new_tokens", 1024)}
        family, version = _claude(model)
        if version < {"opus": (4, 7), "sonnet": (5, 0), "newest": (0, 0)}.get(family, (99, 0)):
            body |= {"temperature": settings.get("temperature", 0.0), **_set(settings, "top_p")}
        body |= _set(settings, stop_sequences="stop_strings")
        if settings.get("user"):
            body["metadata"] = {"user_id": settings["user"]}
        if (schema := schema or _configured_schema(settings)) and version >= (4, 5):
            body["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        return body

    def short_body(self, model: str, messages: Messages) -> dict[str, Any]:
        return self.body(model, messages, {"max_new_tokens": 8}, None)

    def completion(self, data: Mapping[str, Any]) -> Completion:
        blocks = data["content"]
        finish = str(data.get("stop_reason") or "")
        return Completion(
            Transcript(_joined(blocks, "text"), _joined(blocks, "thinking"), finish),
            whole(usage(data, "input_tokens")),
            whole(usage(data, "output_tokens")),
        )


def _claude(model: str) -> tuple[str, tuple[int, int]]:
    if model.startswith(("claude-fable", "claude-mythos")):
        return "newest", (99, 0)
    found = _CLAUDE.match(model)
    return (found[1], (int(found[2]), int(found[3] or 0))) if found else ("", (0, 0))


def _set(settings: Mapping[str, Any], *names: str, **renamed: str) -> dict[str, Any]:
    pairs = [*((name, name) for name in names), *renamed.items()]
    return {key: settings[name] for key, name in pairs if settings.get(name)}


def _configured_schema(settings: Mapping[str, Any]) -> object:
    guided = settings.get("guided_decoding")
    schema = guided.get("json") if isinstance(guided, dict) else None
    try:
        return json.loads(schema) if isinstance(schema, str) else schema
    except ValueError:
        return schema  # the server's refusal will say what is wrong with it


def _joined(content: Any, kind: str) -> str:
    if isinstance(content, str):
        return content if kind == "text" else ""
    return "".join(block[kind] for block in content if block.get("type") == kind)
