import pytest

from cardtune.core.cards.secrets import masked, with_keys, without_keys


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("api_key: SECRET", "api_key: "),
        ("api_key:\n  SECRET", "api_key:\n"),
        ("api_url: https://example.com/v1?key=SECRET&v=2", "example.com/v1?"),
        ('api_url: "https://me:SECRET@example.com:8/v1"', '@example.com:8/v1"'),
    ],
)
def test_a_key_is_kept_from_the_store_and_the_screen_and_comes_back(line, stays):
    for hidden in (without_keys(line), masked(line)):
        assert "SECRET" not in hidden
        assert stays in hidden
    assert (len(masked(line)), with_keys(without_keys(line), line)) == (len(line), line)


def test_a_plain_url_is_left_alone():
    line = "api_url: http://127.0.0.1:8080/v1/chat/completions"
    assert without_keys(line) == line
