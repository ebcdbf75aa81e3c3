def shipping_cost(weight, rate):
    raise NotImplementedError
