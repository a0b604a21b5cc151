include "dual.pxi"
