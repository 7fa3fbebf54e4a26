"""How wide a text is on a screen."""


def width(text: str) -> int:
    """Return its columns. An East Asian character or an emoji takes two, and an accent none."""
    if text.isascii():
        return len(text)
    import wcwidth  # Its tables take a while to load.

    return wcwidth.width(text, control_codes="ignore")
