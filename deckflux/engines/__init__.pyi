from .allocation import least_games as least_games
from .loading import EngineLike as EngineLike
from .loading import UserEngine as UserEngine
from .loading import load_engine as load_engine
from .playing import Played as Played
from .playing import engine_scenario as engine_scenario
from .playing import play_scenario as play_scenario
