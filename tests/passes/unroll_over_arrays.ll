; OPT: --sm=90 --run=unroll-over-arrays

; CHECK-COUNT-3: call double @__nv_sin
; CHECK-NOT: phi
declare double @__nv_sin(double)

define ptx_kernel void @k(ptr %x, i64 %chosen) {
entry:
  %own = alloca [3 x double]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr double, ptr %x, i64 %i
  %angle = load double, ptr %from
  %sine = call double @__nv_sin(double %angle)
  %to = getelementptr double, ptr %own, i64 %i
  store double %sine, ptr %to
  %next = add i64 %i, 1
  %is_last = icmp eq i64 %next, 3
  br i1 %is_last, label %end, label %loop
end:
  %place = getelementptr double, ptr %own, i64 %chosen
  %result = load double, ptr %place
  store double %result, ptr %x
  ret void
}
