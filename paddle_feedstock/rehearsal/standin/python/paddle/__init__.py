"""NOT PADDLE: the feedstock's rehearsal built this from a stand-in source tree."""

__version__ = "0+rehearsal"
