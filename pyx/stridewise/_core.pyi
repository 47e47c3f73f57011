# Each wrapper file, _name.pxi, has its signatures beside it in _name.pyi.

from stridewise._arrays import *
from stridewise._config import *
from stridewise._copy import *
from stridewise._groups import *
from stridewise._index import *
from stridewise._operations import *
from stridewise._reduce import *
from stridewise._repeat import *
from stridewise._search import *
from stridewise._select import *
from stridewise._sort import *
from stridewise._types import Array

def asarray(value: object) -> Array: ...
