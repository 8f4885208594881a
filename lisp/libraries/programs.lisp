;;;; Running programs, which needs --allow run and a /bin/sh.

;; Output goes to files, so a job left in the background holds nothing open. A watchdog kills the
;; whole process group when the time is up or the output has grown too large.
(defconstant %supervisor
    (%quotes "seconds=$1 mark=$2 input=$3 folder=$4 merge=$5; shift 5
              d=$(mktemp -d) && cd '$folder' || exit
              printf %s '$input' >'$d/in'; : >'$d/out'; : >'$d/err'
              end=$(($(date +%s) + seconds))
              { while [ $(date +%s) -le $end ] &&
                      [ $(($(wc -c <'$d/out') + $(wc -c <'$d/err'))) -le 25165824 ]
                do sleep 0.1; done; rm -r '$d'; kill -9 0; } >/dev/null 2>&1 &
              '$@' <'$d/in' >>'$d/out' 2>>'$d/$merge'; code=$?; kill $!
              printf %s '$code$mark'; head -c 25165824 '$d/out'
              printf %s '$mark'; head -c 25165824 '$d/err'; rm -r '$d'"))

(defun %run (command input directory merge-p)
  "Return the exit code, the output and the error output of COMMAND, a list of strings."
  (let* ((mark (format nil "<~36r>" (random (expt 36 12) (make-random-state t))))
         (reply (%reply-text
                 (apply #'%os "run" "/bin/sh" "-c" %supervisor "sh" "30" mark
                        (cond ((not input) "")
                              ((streamp input) (%rest-of (%input input)))
                              ((consp input) (format nil "~{~a~%~}" input))
                              (t (uiop:read-file-string input)))
                        (if directory (%path directory) ".") (if merge-p "out" "err")
                        (mapcar #'namestring command))))
         (first (%search mark reply 0))
         (second (and first (%search mark reply (+ first 1)))))
    (unless second
      (error "~s was stopped for printing over 24 MiB, or could not be started." command))
    (values (parse-integer reply :end first)
            (%slice reply (+ first (%size mark)) second)
            (%from reply (+ second (%size mark))))))

(defun %deliver (text how)
  (cond ((%memq how '(nil :output)) nil)
        ((%memq how '(t :interactive)) (write-string text) nil)
        ((streamp how) (write-string text how) nil)
        ((%memq (%first-atom how) '(:string string))
         (if (getf (cdr (%listify how)) :stripped) (string-right-trim %newline text) text))
        ((eq how :lines) (%lines text))
        ((eq how :line) (car (%lines text)))
        ((or (stringp how) (pathnamep how)) (%file "write" (%path how) text) nil)
        (t (%unsupported (format nil "Sending a program's output to ~s" how)))))

(define-condition uiop:subprocess-error (error)
  ((%command :initarg :command) (%code :initarg :code) (%errors :initarg :errors))
  (:report (lambda (condition stream)
             (%tell condition stream "Subprocess with command ~s exited with error code ~d~%~a"
                    '%command '%code '%errors))))

(defun uiop:subprocess-error-code (condition)
  "Return the exit code of the program that failed."
  (slot-value condition '%code))

(defun uiop:run-program (command &key output error-output input directory ignore-error-status
                                   force-shell (external-format :utf-8))
  "Run COMMAND, a shell line or a list. Return its OUTPUT, its ERROR-OUTPUT and its exit code."
  (%latin-1-p external-format)
  (multiple-value-bind (code out errors)
      (%run (if (listp command) command (list "/bin/sh" "-c" command)) input directory
            (eq error-output :output))
    (unless (or (eq code 0) ignore-error-status)
      (error 'uiop:subprocess-error :command command :code code :errors errors))
    (values (%deliver out output) (%deliver errors error-output) code)))

(defun sb-ext:run-program (program arguments &key search input output (error :output) directory
                           (wait t))
  "Run PROGRAM to its end, and return a process."
  (unless wait
    (%unsupported ":WAIT NIL"))
  (multiple-value-bind (code out errors)
      (%run (cons program arguments) input directory (eq error :output))
    (%deliver errors error)
    (%make 'process code (if (eq output :stream) (%input-stream out 0) (%deliver out output)))))

(defun sb-ext:process-exit-code (process) "Return the exit code of PROCESS." (%ref process 0))
(defun sb-ext:process-output (process) "Return the output stream of PROCESS." (%ref process 1))

(defun %last-words () nil)
