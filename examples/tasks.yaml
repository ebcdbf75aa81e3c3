# Two tasks for examples/shop. Neither says how the shop handles money; only its tests do.
- task: "Implement line_total(price, quantity) in shop/cart.py: return price times quantity."
  check: python3 -m unittest tests.test_cart
- task: "Implement shipping_cost(weight, rate) in shop/shipping.py: return weight times rate."
  check: python3 -m unittest tests.test_shipping
