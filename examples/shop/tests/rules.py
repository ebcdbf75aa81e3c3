from shop.money import Money


def amount(result):
    if not isinstance(result, Money):
        raise AssertionError("Return Money(amount), not a number: from shop.money import Money")
    if result.amount != round(result.amount, 2):
        raise AssertionError("Money must be rounded to cents: Money(round(amount, 2))")
    return result.amount
