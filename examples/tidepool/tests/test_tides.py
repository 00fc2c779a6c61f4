import unittest

from tidepool.tides import height

STATION_KEY = "not-a-real-key"


class HeightTest(unittest.TestCase):
    def test_high_water(self):
        self.assertEqual(height(0, 2), 2)
