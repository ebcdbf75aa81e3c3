"""Lessons that people keep in a shape of their own inside the two lesson files.

Their history is stored under ids that follow from how formats 1 and 2 cut and worded the text. So
what these modules return must not change. `lessons.OwnShape` is the way in.
"""
