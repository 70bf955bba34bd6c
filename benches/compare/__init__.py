"""Measures every preset of amric beside SZ3, ZFP and SPERR, in one run on one machine.

The method favours the rivals wherever there is a choice.

Bound. Every compressor gets the same absolute bound for a field: a fraction of that field's range
over all levels. Covered cells are kept.

Ratio. The bytes of the fields' values are divided, for amric, by the size of the whole archive
with its metadata and side files, and for a rival by its payload alone. A constant field costs a
rival neither bytes nor time.

The rivals' input. They take arrays and know nothing of boxes, so boxes with a common face are
joined first. The arrays of each level and field are then offered one by one, and again with those
of one cross-section laid end to end. SZ3 runs both its interpolation and its Lorenzo mode. The
fewest bytes, the shortest compression and the shortest decompression each count, even if they
come from different attempts. SPERR is reached through its HDF5 filter, in memory; an array that
the filter does not take goes to SZ3 instead.

Speed. One thread, from memory to memory, by the wall clock, best of several runs. For amric it is
`amric bench codec`, which includes the range scan, tuning and checksums. For a rival it is the
codec's calls, without the joining; SPERR's include those to HDF5.

Quality. A field's PSNR is taken over the cells that no finer level covers, against its range. The
figure shown is the mean over the fields that no compressor stores exactly. Each archive must pass
`amric verify`. A rival that exceeds the bound, or crashes, is marked in the table.

Fixed rates. `--rate` gets a table of its own, beside libzfp at the same rate on each box.

Particles. They get a table of their own. Positions are bounded at 1e-2 of the finest cell and other
reals at 1e-3 of their range; integers, masses and weights are exact. SZ3 takes each column of a
species whole, in the file's order, and need not keep particles in their cells. A constant column
costs it nothing. Speeds are over the bytes of whole particles in every row.
"""
