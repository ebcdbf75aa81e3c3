def shipping_cost(weight, rate):
    pass
