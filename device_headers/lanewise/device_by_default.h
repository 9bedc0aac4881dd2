// Starts a compile with -default-device: functions with no execution space run on the device too.
#pragma clang force_cuda_host_device begin
