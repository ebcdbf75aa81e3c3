def line_total(price, quantity):
    raise NotImplementedError
