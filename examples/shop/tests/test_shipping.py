import unittest

from shop.shipping import shipping_cost

from tests.rules import amount


class Test(unittest.TestCase):
    def test_shipping_cost(self):
        self.assertEqual(amount(shipping_cost(1.25, 4.99)), "6.24 EUR")
