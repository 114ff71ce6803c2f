repo:
  namespace: wavecompress
  api: v2.0
