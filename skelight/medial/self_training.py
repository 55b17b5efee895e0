def fitted_balls(*a):
    raise NotImplementedError
