"""The errors and warnings that Rosenblatt raises. Each message names the cause and, where it can, the cure."""


class RosenblattError(Exception):
    """A problem that the user can mend. The command line prints it without a traceback."""


class DataError(RosenblattError, ValueError):
    """The data cannot be used as it is."""


class SettingError(RosenblattError, ValueError):
    """A setting or option has a value that makes no sense."""


class ModelFileError(RosenblattError, ValueError):
    """A file is not a model that this release can open."""


class NotFittedError(RosenblattError, ValueError):
    """A model was used before training. The estimators raise scikit-learn's error of this name instead."""


class DivergedError(RosenblattError, ValueError):
    """Training diverged, so there is no model to use."""


class MissingExtraError(RosenblattError, ImportError):
    """A feature needs an optional dependency."""


class TrainingWarning(UserWarning):
    """Training ended short of its goal. The estimators raise scikit-learn's ConvergenceWarning instead."""


class UnlikeRowsWarning(UserWarning):
    """The rows to predict are clearly unlike training's in some column."""
