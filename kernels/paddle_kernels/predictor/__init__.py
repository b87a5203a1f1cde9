"""Make Paddle's predictors right and safe in a service, with no change to the user's code.

models.py reads and checks a model, configuration.py adjusts its Config, and family.py makes
Paddle's predictors from the two. member.py holds what we know of one predictor, and api.py wraps
Paddle's classes. loaders.py brings the checks to jit.load and its kin.
"""
