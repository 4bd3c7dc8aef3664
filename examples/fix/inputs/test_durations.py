import unittest

from durations import parse_duration


class Durations(unittest.TestCase):
    def test_one_part(self):
        self.assertEqual(parse_duration("45s"), 45)

    def test_several_parts(self):
        self.assertEqual(parse_duration("1h 30m"), 5400)
