; A block may wait for another through an acquiring load in inline PTX.
; OPT: --sm=90 --run=print-block-wait

; CHECK: waits: polls.
define void @counts(ptr %p) {
  %unused = atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

define i32 @polls(ptr %p) {
  %flag = call i32 asm sideeffect "ld.acquire.gpu.b32 $0, [$1];", "=r,l"(ptr %p)
  ret i32 %flag
}
