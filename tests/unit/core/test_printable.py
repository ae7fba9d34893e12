from efa_stack.core import text


def test_control_characters_are_spelt_out_and_other_text_is_kept():
    assert text.printable("\x1b[2J\x9b\r\u202e größe\n\\") == "\\x1b[2J\\x9b\\r\\u202e größe\n\\"
