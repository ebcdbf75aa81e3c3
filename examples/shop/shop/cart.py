def line_total(price, quantity):
    pass
