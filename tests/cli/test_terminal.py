from graphmem.cli.common import safe


def test_text_can_neither_steer_the_terminal_nor_reorder_its_line():
    assert safe("a\x1b[2Jb\u202ec\u2066d שלום") == "a [2Jb c d שלום"
