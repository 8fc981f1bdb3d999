; What the plugin of ABI version 1 made of this C file, at -O1:
;
;   int printf(const char *, ...);
;   __attribute__((annotate("jit", 1))) int scale(int Factor, int X) { return Factor * X; }
;   int main(int Count, char **Words) { printf("result %d\n", scale(6, 6 + Count)); }

source_filename = "abi1.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str.2 = private unnamed_addr constant [11 x i8] c"result %d\0A\00", align 1
@proteus.file = private global i8 0
@proteus.payload = private constant [2234 x i8] c"\89PROTEUS-IR\1A\01\00\00\00\A6\08\00\00\00\05\00\00\00scale\05\00\00\00scale\13\00\00\00x86_64-pc-linux-gnu\01\00\00\00\06\00\00\00Factor\00\00\00\00\00\00\00\00\04\00\00\00\FF\01\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\01\00\00\00\00\00\00\00\00\00\00\00\00\D4\8E\0D7bJ\C6\E9@\22\09\A4\86\8B*\DE\1C\DE(\F1\8C\D9;a]\E5\13\8A\A5N\F2\99,\09\00\00\16\08\00\00(\B5/\FD`,\08e@\00J\81\DC\1DYpR\99\CD\01Pv\AC\15\09B\F3*\91\F4\A3bI\BFY\831\A4\A7\04\05\B6`\C2\0E\8C%\A0\F5\94\E9Y?\9F(oV_\22LH\08\01P\84\D2&\1D\B5Z\8Fi\DF<{\8B\B2*\98%A\CBP\7F\FE\D6\BE\C4\D3\9D\\Y6\EAo\EB\B65\E4\81\C0\A0AR\C5\01\BC\01\C8\01%/jzq\14\F0%8\C5q\95\AF\DB\BC>\F3:\0C\FD\C1E}Pp~Z\E4\0F.\CD\AB\CC\A7\89\07\822$bq\8A\\\1C\10\14\FA\C7\CD\15\A1\E0\80L\A0A\DA#\10\14\9A\C8\CD=\D9\1D (\C3\A7\09\D4\07\05\07\E4\22\85Z\1C\1F\14\1C7\F2\BA-\EC\C7\B9\B7z\A9N\C8[\BDn\CF\FD8L\8Fq\AA\8B\D3\9D\0D\DE\C5a\B2\B8 .\FD\C36\89X\D8\E8\FD\E7\F3\FA\D2\D7\8D+\BA\CD\EB\AE\1E\EF\B1Ku3<(\E4*^?\02\BB\1DLu:\BAj\EE\C7\99\9B\E7\F5\1E3\FC\88.]\9A\A7=\06a\9BA-\CCtQ\1E\B7f\84\82#\D4\F2\BC\FA\9C&\E4\AF\AF\FFX\D1m`?\EEzkG\AA\FB\F1S\AF\B7~\A9\0E\C8[~7)\17\8D\8D\1E9r\E4\88\91\13E+\FF\DF\E2_%\E3\FFo$\B1!Ms\B7\D0\15\CB\AB~\D6\08\EA\09\C5\CBV\E2#\A3\18a\D2r\E3\D9\D95\D0\D8f\A4j\A0\B1\B5\90*\C5\A0\FE_\0F~\80\15\89\0B\F9D*\F9\A2\C5\0B\8BV\BD!\91d\A5\D8\C9\18\026^+\CEB$\BEV\00\D8\C0\EF\15\CA\86\16\03\EB\AD@\86m@\CB\80U\C9\B6Z\BD\F3Ff\BD,\8FS\CD\CB\0B\85 E\B4\A1\15\C0\92rJ\EEXl/\F6E\E9\C6F\86_rZn^/\13\08T'\98\CA+\F5b;\E1a#q\005\B4\01B\C9]\9DJ\08@\D5\A0<b\AF\94\E9\81R\B2&\02\8B\E6\FF\7F\E2\FFI\1E&9\F9'a\E0\1F\05\FF?\1Ac(\E3\04\87\17\88\90IA\86\09`\B0\B8P6\FE\BF\E4_\85\01\A1\1D\D9\16\18\B8\AB\9D\14C\861\C8\83\C0\8Ec\B9)\E3\BA\04\16r\0EL\86*\C6E\7Fh\9BD,3\C8\A5\83XX\07\B7\C6\E3\22\83\DA\D6\ABB\BD!\A9os\A5\0D\A96\91z\0Bb\FD!k\047\AC\FA\D1\D7U\BE\8E\0Br\9D\AF\9Ey\9D\C6\DCo\D0\80\BAs\E2t\87\98\A6\08Y\AD\A3\C0]\8C\D3\1B\98\\\84\DD?\8C19\19\93m \A6\DCOK\F7\B0\F0\0F\9B\0BR\B28D,N\D2F\EABRw\84P\99C\D4\E7\10\04h\E3L7\F2\BAj\D7O5\FA\10\D8\83\BF\12#?\DE\FAq\DC<l\80\EBx]\D7\00\D7\ED\E0\B8\9F\CAS\19\A75\B2ZG\96\FA\88\C9\CB\B8\D6\89=p\C5\B89\9E\16\06ba\A1\B6'\A5B\BD=\D5\E7\D0\EA\CA\B1\BA\9A\AA\8D\A4\A6(W\FD\9D{\F0\97\CEB>\CF\BDe\86\9Fv\F0\D9G\0C*g)q&'g\A9r\A5.q\C5\B087\B4H\1E\D7\86R\A1\0E\93\D4\94\90\F5\8BP;c\8F\07g\F8\D0F\BCk`\F2\CD\0CU\89a\9B=\EC\F0\A4\E2\FF\8B\FEU,\FC\FF\0B;VS\A9\D9TF\C0\90K>/P\8C \DA1RV)\A3\FB\FA\7F\FA\E5\FFT\F4Ai\85\C4/\BF\84\A600Ce\1A\96t&\F6\8E\CD\93r\0C\F2ww\E2\C2\ED\F81\A82?\A8\E2d\84|\C8\E3\A9#\D3\92\F6Sm\19N\FB\F1\A3\8F\E3\84\FC\DD\F1\99\B7\BE\0C\7F{\FC\C8\E3.!\7F \7F\9F\A6\A5\93\1F\85\98\96N\93'\90\B0\CF\BDZ\B7\01\EF\91\EAv}\B8\A2>\C6%FP\BC\8AfS\E2U\0F\FC\7F?\A4>\D7o\AA7#S\11\9B\1C\0A\D2\A8\85}Z\18\C8E\83\B4o\90N\19\D7E\16\B7\CE\8C\A4\08\D8\AD\13\A79\B0\9A\0F\A4q\A6\B7fx\0F!\1F\CE]\B5\82\84\0A\F5\E6\\\DF\22\F59\C4\C4\82O\EE\C7E\83pi\0EX\9C\9F\96\06ba\1F\14\17\A8\BB\08\BBkd\A9RV\DB\B1\B4f\A5V\C2d\14\E2\B4&\BE\7F\0C0c\D5O3\\\F7\ABi'\B8\9C\EA\B2\B9\BEE&\A6SMZoDLL\22\EBKDu]\10#F\85\9E\D1\22oh\E1\227g\03\00nA\CD@\BC\95q\AD\C3B^\C2\EE\A2\EC&\CA\D0\22\0BF^\1Fn\D0\8F5zK\8F\ABt\D4\B0\ECr\AE\B4\A3\B5\A9\BA\\XbX\A4\90[c\B68?\ED\B1\87\A6\8C\C9\F6L\CE\81\DD\CCX\AD\866\CEs7\D6\E8* \EF\D1K\D1\DB\E5\\\8FG+\EDHe6W\17\11\D5\07\1BV}\06\F6\16!?\09y\10\C8\E7Y\87\862V\17c\E9\8F\99\AC\13\9B\F0\C6\98\80\8DZ\18\A8\85{Z\B8\A8\85\91\04h\02\B54\0F\9BC\EA\81\E52\A2\DE\88T\E6\91\89Ydu9U\D7\90\9A\CA\A1\DE\86X_\E7\EAr\AE\EF\D3\C4\14\B2\E2\90T\1F\1EV\9D\C6\AE\9Fv\1C\F7\E3\A7\9D\8F\16\A5,\DD!\BE\931\E4\0F\D9\AD\8C\C9D\D8]\B3R\FB\98\D59\F1\AA%\C6E\85\DA&\90\00M\22\B7\A6\03\92\E5*\A2\DE\9C\EA\0E\92\9A\1A\AA\806\F2xK\C8O\BE\AE\02v\E3L7\99\81x\E7\C4\F7M,\13\C9x\8A\88\C9\CB\99\9C\13\DFJX\DD\81\04\A6\DC\B3\85]\94\83\16)\D4\C2Fl\EE\C7\0D\FF\FF\FF<\18\1F\8CL\8E\97\9B\13\E8\E9\80\F1i\C0\9B\13\80\C1\91s\E9\B9\C5\94\C4\FF\9B\FC\A3,\08\E1kN\A4\D4\F4\FF\DD\D1\AAW\10\DA\07+\99\B7\05\0A\06\1B6Q\80\A2\BD>N\F4\08\16\9Cz9\81\A2\C1H\C5\9CP)\DA\EF\F4\A4\F8 \C5F|k)):P\D1hN\B8<z\C4\A2\C2\91\14\03\B5Bh\B2Y\81\A5\80\86J%\BEV\B3I\F0\1Ep\80\AC\80\FC\C2\E0\98enD\F0\FAr\C0\F84\98o\E4\90\D1\C0\97\E3\C6\A3%\EEU\8F*\C3N\BE \F1\9Fk\FE\A7\14\FF\9F\96C\F3\05\FC\B7r\B7\0D\93\8B\B2\FA8K\8BqZB\\\A3 S\9A\FES9\A8;D\D4W\C8j\171-\87\A8\CF\A3\95\D6\\qG)\A7\DA\02\99\0Bb\9B:\B44O\0B\818M\CERbL&\C6u1v'c2P\\\EB\C0p(\B99Q\87I\EB\AD\B9\BEI+\8A\CC%Y\9C%\9B\E3qi\A3\1C\11\FB\06\B1\CD \16\06b3 \B9\8B\B3\1A\85\18\F5\01\BBK\98i\ECz\90\1E\E6$\A97\1FhD\EB\DB\\o>\A8\B8\A1\05\02@\FA\B0E4\F72\F6c&\1Bg\1AB>\04\F6\16\CF\E4\E4\FF\1B\F8W\A9@\82\06\B3BB|\E2\92\A2w\80\CB\0A\AC\1D7z\19\B8\E0b\E3E\83kI\CEI\94\0A\16\AEQ3\94hw\0A\FA\C4RI\D1\A4@O,T\8A\C6E\9FX\FF08l\E4|@\1D8`~01^\F9\81\1B\8C\F0F\AF\06/\A7s\01\FE\F3`\FC\7F\90\D6\03\D1\C6\16;%{\80\B0\8F6\BA\84\0B\17.^%\22\FD\D6\90|y\19\B1B\DD\C8o\8B\CB\E3\FF\E1\FFw&9( \02\A2\CCL\99y\10\A0f:\A9=P\\8\A0\C2\13a\13h\86\11\11\E7\85G\FB\F2uN\CB\D2)7\90a'\BEB\CD\BD\F1@B\80+\A2\E9\A7\C6\B4\F3\EAaA\C8\88\F9o\0B\11\F2EQ\A6-\B7\C4J\9Cl\CBP\8B\0C\01\94(N\1F\8D\03yP\8B/{\89\A6ZPCS&]\840H\E0\D4\F0\1DLA\BC\15a\029>\10#\95\D1-\AD{\9F\D2a\1E\A2/y\801\D8+&6-)FiJ\E7\98\C1\0B\A7R", section "proteus_payloads", no_sanitize_address, no_sanitize_hwaddress, align 1
@proteus.function = private global { i32, i32, ptr, ptr, ptr, ptr, [34 x ptr] } { i32 1, i32 2234, ptr @proteus.payload, ptr null, ptr @proteus.file, ptr @__register_frame, [34 x ptr] zeroinitializer }
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @__proteus_release.caller, ptr null }]

define i32 @scale(i32 noundef %0, i32 noundef %1) local_unnamed_addr #0 {
  %3 = alloca i32, align 4
  %4 = alloca [1 x ptr], align 8
  %5 = load atomic i64, ptr getelementptr inbounds nuw (i8, ptr @proteus.function, i64 48) monotonic, align 16
  %6 = icmp eq i64 %5, 0
  br i1 %6, label %7, label %39

7:                                                ; preds = %2
  %8 = zext i32 %0 to i64
  %9 = mul i64 %8, -7046029254386353131
  %10 = lshr i64 %9, 59
  %11 = getelementptr inbounds nuw ptr, ptr getelementptr inbounds nuw (i8, ptr @proteus.function, i64 56), i64 %10
  %12 = load atomic ptr, ptr %11 acquire, align 8
  %13 = icmp eq ptr %12, null
  br i1 %13, label %14, label %22, !prof !7

14:                                               ; preds = %22, %7
  store i32 %0, ptr %3, align 4
  store ptr %3, ptr %4, align 8
  %15 = call ptr @__proteus_host_variant(ptr nonnull @proteus.function, ptr nonnull %4) #5
  %16 = icmp eq ptr %15, null
  br i1 %16, label %39, label %19

17:                                               ; preds = %39, %19
  %18 = phi i32 [ %21, %19 ], [ %40, %39 ]
  ret i32 %18

19:                                               ; preds = %14, %30
  %20 = phi ptr [ %31, %30 ], [ %15, %14 ]
  %21 = tail call i32 %20(i32 noundef %0, i32 noundef %1) #5
  br label %17

22:                                               ; preds = %7
  %23 = getelementptr inbounds nuw i8, ptr %12, i64 16
  %24 = load i64, ptr %23, align 8
  %25 = icmp eq i64 %24, %8
  br i1 %25, label %26, label %14, !prof !8

26:                                               ; preds = %22
  %27 = getelementptr inbounds nuw i8, ptr %12, i64 8
  %28 = load ptr, ptr %27, align 8
  %29 = icmp eq ptr %28, null
  br i1 %29, label %30, label %32, !prof !8

30:                                               ; preds = %32, %26
  %31 = load ptr, ptr %12, align 8
  br label %19

32:                                               ; preds = %26
  %33 = tail call ptr @llvm.thread.pointer.p0()
  %34 = ptrtoint ptr %33 to i64
  %35 = mul i64 %34, -7046029254386353131
  %36 = lshr i64 %35, 59
  %37 = getelementptr inbounds nuw [64 x i8], ptr %28, i64 %36
  %38 = atomicrmw add ptr %37, i64 1 monotonic, align 8
  br label %30

39:                                               ; preds = %14, %2
  %40 = mul nsw i32 %1, %0
  br label %17
}

define noundef i32 @main(i32 noundef %0, ptr noundef readnone captures(none) %1) local_unnamed_addr #0 {
  %3 = alloca i32, align 4
  %4 = alloca [1 x ptr], align 8
  %5 = add nsw i32 %0, 6
  call void @llvm.lifetime.start.p0(ptr nonnull %3)
  call void @llvm.lifetime.start.p0(ptr nonnull %4)
  %6 = load atomic i64, ptr getelementptr inbounds nuw (i8, ptr @proteus.function, i64 48) monotonic, align 16
  %7 = icmp eq i64 %6, 0
  br i1 %7, label %8, label %34

8:                                                ; preds = %2
  %9 = load atomic ptr, ptr getelementptr inbounds nuw (i8, ptr @proteus.function, i64 232) acquire, align 8
  %10 = icmp eq ptr %9, null
  br i1 %10, label %11, label %17, !prof !7

11:                                               ; preds = %17, %8
  store i32 6, ptr %3, align 4
  store ptr %3, ptr %4, align 8
  %12 = call ptr @__proteus_host_variant(ptr nonnull @proteus.function, ptr nonnull %4) #5
  %13 = icmp eq ptr %12, null
  br i1 %13, label %34, label %14

14:                                               ; preds = %25, %11
  %15 = phi ptr [ %26, %25 ], [ %12, %11 ]
  %16 = call i32 %15(i32 noundef 6, i32 noundef %5) #5
  br label %36

17:                                               ; preds = %8
  %18 = getelementptr inbounds nuw i8, ptr %9, i64 16
  %19 = load i64, ptr %18, align 8
  %20 = icmp eq i64 %19, 6
  br i1 %20, label %21, label %11, !prof !8

21:                                               ; preds = %17
  %22 = getelementptr inbounds nuw i8, ptr %9, i64 8
  %23 = load ptr, ptr %22, align 8
  %24 = icmp eq ptr %23, null
  br i1 %24, label %25, label %27, !prof !8

25:                                               ; preds = %27, %21
  %26 = load ptr, ptr %9, align 8
  br label %14

27:                                               ; preds = %21
  %28 = tail call ptr @llvm.thread.pointer.p0()
  %29 = ptrtoint ptr %28 to i64
  %30 = mul i64 %29, -7046029254386353131
  %31 = lshr i64 %30, 59
  %32 = getelementptr inbounds nuw [64 x i8], ptr %23, i64 %31
  %33 = atomicrmw add ptr %32, i64 1 monotonic, align 8
  br label %25

34:                                               ; preds = %11, %2
  %35 = mul nsw i32 %5, 6
  br label %36

36:                                               ; preds = %14, %34
  %37 = phi i32 [ %16, %14 ], [ %35, %34 ]
  call void @llvm.lifetime.end.p0(ptr nonnull %3)
  call void @llvm.lifetime.end.p0(ptr nonnull %4)
  %38 = call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str.2, i32 noundef %37)
  ret i32 0
}

declare noundef i32 @printf(ptr noundef readonly captures(none), ...) local_unnamed_addr #1

declare extern_weak void @__register_frame(ptr)

declare ptr @llvm.thread.pointer.p0() #2

declare ptr @__proteus_host_variant(ptr, ptr) local_unnamed_addr

define internal void @__proteus_release.caller() #3 {
  tail call void @__proteus_release(ptr nonnull @proteus.file) #5
  ret void
}

declare void @__proteus_release(ptr) local_unnamed_addr

declare void @llvm.lifetime.start.p0(ptr captures(none)) #4

declare void @llvm.lifetime.end.p0(ptr captures(none)) #4

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nofree nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind willreturn memory(none) }
attributes #3 = { nounwind uwtable "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { nounwind }

!llvm.module.flags = !{!0, !1, !2}
!llvm.errno.tbaa = !{!3}
!proteus.embedded = !{}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"uwtable", i32 2}
!3 = !{!4, !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C/C++ TBAA"}
!7 = !{!"branch_weights", i32 1, i32 1048575}
!8 = !{!"branch_weights", i32 1048575, i32 1}
