from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs

binaries = collect_dynamic_libs("paddle_kernels")
datas = collect_data_files("paddle_kernels", includes=["*.json"])
