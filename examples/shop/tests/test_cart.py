import unittest

from shop.cart import line_total

from tests.rules import amount


class Test(unittest.TestCase):
    def test_line_total(self):
        self.assertEqual(amount(line_total(1.1, 3)), "3.30 EUR")
