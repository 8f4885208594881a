;;;; Running programs, which needs --allow run. See door/programs.rs.

(defvar %*last-run* nil "(code output errors) of the latest program. With no code, time ran out.")

(defun %run (command input directory merge-p)
  "Return the exit code, the output and the error output of COMMAND, a list. The rest are bytes."
  (let ((words (mapcar #'namestring command)) (folder (%path (or directory ""))))
    ;; If the time is up, no call can be made after this, and %LAST-WORDS finds the reply here.
    (setq %*last-run* (%door "run" words folder input merge-p))
    (let ((reply (%reply-of-run)))
      (when (%failure-p reply)
        (error "The command ~s failed: ~a." command (second reply)))
      (values-list reply))))

(defun %reply-of-run ()
  (shiftf %*last-run* nil))

(defun %last-words ()
  "Return the end of what a program printed before the time limit stopped it, if one did."
  (let ((reply (%reply-of-run)))
    (and reply (not (first reply)) (%ends-of-output (second reply) (third reply)))))

(defun %ends-of-output (output errors)
  (flet ((end-of (bytes)
           (let ((text (string-right-trim %newline (%masked (%decode bytes)))))
             (cond ((equal text "") nil)
                   ((> (length text) 3000) (%join "[...] " (%from text (- (length text) 3000))))
                   (t text)))))
    (let ((ends (format nil "~@[Its output:~%~a~]~@[~&Its error output:~%~a~]"
                        (end-of output) (end-of errors))))
      (and (plusp (length ends)) ends))))

(defun %file-name-p (object)
  (or (stringp object) (pathnamep object)))

(defun %program-input (input format)
  (flet ((encoded (text) (%encoded text (%encoding format))))
    (cond ((symbolp input) "")
          ((%file-name-p input) (%file "read" (%path input)))
          ((%binary-p input) (%rest-of (%any-input input)))
          ((streamp input) (encoded (%rest-of (%input input))))
          ((functionp input) (encoded (with-output-to-string (out) (funcall input out))))
          ((consp input) (encoded (format nil "~{~a~%~}" input)))
          (t (%bytes input)))))

(defun %open-destination (how if-exists)
  "A file is opened before the program runs, which should not happen if it may not be written."
  (and (%file-name-p how) (%open-for-bytes how :if-exists if-exists :if-does-not-exist :create)))

(defun %deliver (bytes how format)
  (flet ((in ()
           (if (eq format :octets)
               (%with-encoding (%input-stream bytes 0) format)
               (%input-stream (%decoded bytes format) 0))))
    (cond ((%memq how '(nil :output)) nil)
          ((%memq how '(t :interactive)) (uiop:copy-stream-to-stream (in) *standard-output*))
          ((%binary-p how) (%write-bytes bytes how))
          ((streamp how) (uiop:copy-stream-to-stream (in) how))
          ((functionp how) (funcall how (in)))
          (t (case (%first-atom how)
               ((:string string)
                (let ((text (uiop:slurp-stream-string (in))))
                  (if (getf (rest (%listify how)) :stripped)
                      (string-right-trim '(#\Return #\Newline) text)
                      text)))
               (:lines (uiop:slurp-stream-lines (in)))
               (:line (first (uiop:slurp-stream-lines (in))))
               (:forms (uiop:slurp-stream-forms (in)))
               (:form (read (in)))
               (t (%unsupported (format nil "Sending a program's output to ~s" how))))))))

(define-condition uiop:subprocess-error (error)
  ((%command :initarg :command) (%code :initarg :code) (%printed :initarg :printed))
  (:report (lambda (condition stream)
             (%tell condition stream "Subprocess with command ~s exited with error code ~d~@[~%~a~]"
                    '%command '%code '%printed))))

(defun uiop:subprocess-error-code (condition)
  "Return the exit code of the program that failed."
  (slot-value condition '%code))

(defun uiop:run-program (command &key output error-output input directory ignore-error-status
                                   (if-output-exists :supersede) (if-error-output-exists :supersede)
                                   force-shell (element-type 'character) (external-format :default))
  "Run COMMAND, a shell line or a list. Return its OUTPUT, its ERROR-OUTPUT and its exit code."
  (let ((bytes (%program-input input external-format))
        (format (if (%octet-type-p element-type) :octets external-format))
        (code nil) (out nil) (errors nil))
    (with-open-stream (file (%open-destination output if-output-exists))
      (with-open-stream (error-file (%open-destination error-output if-error-output-exists))
        (setf (values code out errors)
              (%run (if (listp command) command (list "/bin/sh" "-c" command)) bytes directory
                    (eq error-output :output)))
        (setq output (%deliver out (or file output) format)
              error-output (%deliver errors (or error-file error-output) external-format))))
    (unless (or (eq code 0) ignore-error-status)
      (error 'uiop:subprocess-error :command command :code code
                                    :printed (%ends-of-output out errors)))
    (values output error-output code)))

(%defrecord process
  %process-code
  %process-output
  %process-errors)

(defun sb-ext:run-program (program arguments &key search input output (error :output) directory
                           (wait t) (if-output-exists :supersede) (external-format :default))
  "Run PROGRAM to its end, and return a process."
  (unless wait
    (%unsupported ":WAIT NIL"))
  (multiple-value-bind (out errors code)
      (uiop:run-program (cons program arguments)
                        :output (if (eq output :stream) #'identity output)
                        :error-output (if (eq error :stream) #'identity error)
                        :input input :directory directory :ignore-error-status t
                        :if-output-exists if-output-exists :external-format external-format)
    (%make 'process code out errors)))

(defun sb-ext:process-exit-code (process) "Return its exit code." (%process-code process))
(defun sb-ext:process-output (process) "Return its output stream." (%process-output process))
(defun sb-ext:process-error (process) "Return its error stream." (%process-errors process))
