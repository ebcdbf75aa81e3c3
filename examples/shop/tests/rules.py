import re


def amount(result):
    if not isinstance(result, str):
        raise AssertionError("Money must be returned as a string: str(value)")
    if not re.fullmatch(r"\d+\.\d\d EUR", result):
        raise AssertionError('Money needs two decimals and the currency: f"{value:.2f} EUR"')
    return result
