; A phi of two values goes only where the branch shows them equal.
; OPT: --run=merge-equal-values

; CHECK: join:
; CHECK-NEXT: %other = phi i32 [ %a, %entry ], [ %t, %work ]
; CHECK-NEXT: %sum = add i32 %k, %other
define i32 @k(i32 %a, i32 %b) {
entry:
  %k = add i32 %a, 1
  %t = add i32 %b, 1
  %same = icmp eq i32 %k, %t
  br i1 %same, label %join, label %work
work:
  br label %join
join:
  %counter = phi i32 [ %t, %entry ], [ %k, %work ]
  %other = phi i32 [ %a, %entry ], [ %t, %work ]
  %sum = add i32 %counter, %other
  ret i32 %sum
}
