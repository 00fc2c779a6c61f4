import math
import os

PERIOD = float(os.environ.get("TIDE_PERIOD", "12.42"))


def height(hours, amplitude):
    return amplitude * math.cos(2 * math.pi * hours / PERIOD)
