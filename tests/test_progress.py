from osmq.progress import sanitize_text


def test_sanitize_text_replaces_control_characters():
    assert sanitize_text("refused\n\tIs it running?\x1b[2J") == "refused\n Is it running?\ufffd[2J"
