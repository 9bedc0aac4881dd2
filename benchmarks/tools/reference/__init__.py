"""Runs jobs with NVRTC and the CUDA driver alone, as the reference for results and for speed.

with LoadedJob(read_job(path)) as loaded:
    loaded.launch_all()
    outputs = loaded.outputs()
"""
