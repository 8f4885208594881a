;;;; The tool itself, in the model's image: source text in, printed result out.
;;;; Everything in this folder runs there. What is in agent/ runs in the agent's own image.

(defconstant %result-limit 16000 "The most characters of a result that the model is sent.")

(defvar agent:*result* "" "The whole text of the latest result that was cut.")
(defvar %*keeping* nil "What goes into the skills file: :ALL, only :REMOVALS, or NIL for nothing.")
(defvar %*call-output* nil "The stream of the latest call, for when a limit stops all of it.")
(defvar %*result-room* 0 "How long the result of the call in progress may be.")

(%defrecord context                     ; as the primitive %CALL-CONTEXT returns it
  %context-keeping
  %context-place                        ; NIL for the model's call, or else :EVAL or :PROMPT
  %context-model)

(defun %toplevel (source milliseconds)
  "Run every form in SOURCE. Return a list: what they printed and then the last value or the error,
whether it was an error, and whether the skills have changed."
  (let* ((context (%call-context)) (place (%context-place context)) (model (%context-model context))
         (stream (if (eq place :prompt)
                     (%forwarding-stream (lambda (text) (%emit text nil)))
                     (make-string-output-stream)))
         (*standard-output* stream) (*trace-output* stream) (*terminal-io* stream)
         (*query-io* stream) (*debug-io* stream)
         (%*result-room* %result-limit) (%*branches* nil) (%*emitted* nil)
         (%*model* model) (agent:*model* model)
         (text nil) (problem nil))
    (setq %*keeping* (%context-keeping context) %*call-output* stream)
    (let ((limit (%within milliseconds
                          (lambda ()
                            (setq problem (%catch '%unhandled
                                                  (progn (setq text (%value-text source place))
                                                         nil)))))))
      (%finish-call stream text (or limit problem) place))))

(defun %value-text (source place)
  (let ((value (%run-source source)))
    (%pass-on-model)
    (when (eq place :prompt)
      (%note-value value))
    (if (and place %*emitted*) "" (%text-of value t))))

(defun %note-value (value)
  (shiftf (%symbol-value '***) (%symbol-value '**) (%symbol-value '*) value))

(defun %stopped (limit milliseconds)
  "Return what %TOPLEVEL would have, when LIMIT has stopped even that."
  (let ((%*result-room* %result-limit))
    (%finish-call %*call-output* nil (%limit-message limit milliseconds)
                  (%context-place (%call-context)))))

(defun %finish-call (stream text problem place)
  (when (eq place :prompt)
    (fresh-line stream))
  (multiple-value-bind (notes changed-p) (%after-call)
    (let ((result (%fitted-result
                   (%masked (if (eq place :prompt) "" (get-output-stream-string stream)))
                   (%masked (if problem (%join "ERROR: " problem) text)))))
      (dolist (note (if %*branches* (cons (%branches-note) notes) notes))
        (setq result (%join result %newline "[" note "]")))
      (list result problem changed-p))))

;;; Limits

(%defprimitive %call-within (milliseconds function) (%type-error milliseconds 'fixnum))

(defun %within (milliseconds function)
  "Call FUNCTION for at most MILLISECONDS. Return NIL, or the words for the limit that stopped it."
  (let ((limit (%call-within milliseconds function)))
    (and limit (%limit-message limit milliseconds))))

(defun %limit-message (limit milliseconds)
  (cond ((equal limit "time")
         (format nil "Out of time: stopped after ~f seconds (AGENT_TIMEOUT).~@[~%~a~]"
                 (/ milliseconds 1000) (%last-words)))
        ((equal limit "stack") "Control stack exhausted (400 MiB): the recursion may be endless.")
        ((equal limit "heap") "Heap exhausted: Lisp data may take 1 GiB, if the system has it.")
        (t "Attempt to return or go to a block or a tag that has been left.")))

(defun %with-skills (function keeping argument)
  "Call one of the functions that load, list and save skills, for Rust, which wants strings."
  (setq %*keeping* keeping)
  (case function
    (%skill-lines (mapcan (lambda (it) (list (car it) (cdr it))) (%skill-lines)))
    (%skills-not-saved (%skills-not-saved) nil)
    (t (%listify (funcall function argument)))))

;;; A result that is too long

(defun %fitted-result (printed value)
  "Return what was PRINTED and then the VALUE's text. Each may lose its middle, to fit."
  (let* ((gap (if (or (equal printed "") (equal value "") (%ends-with-p %newline printed))
                  ""
                  %newline))
         (whole (%join printed gap value))
         (start (- (length whole) (length value))))
    (if (<= (length whole) %*result-room*)
        whole
        (let ((share (min (length value) (max (floor %*result-room* 2) (- %*result-room* start)))))
          (setq agent:*result* whole)
          (%join (%both-ends whole 0 start (- %*result-room* share))
                 (%both-ends whole start (length whole) share))))))

(defun %both-ends (whole start end room)
  (let ((from (+ start (floor (* room 3) 5))) (to (- end (floor (* room 2) 5))))
    (if (<= (- end start) room)
        (subseq whole start end)
        (format nil "~a~%[... characters ~d to ~d of ~d are cut. They are in agent:*result*: read ~
                     on with (subseq agent:*result* ~d ~d) ...]~%~a"
                (subseq whole start from) from to (length whole) from (min to (+ from 12000))
                (subseq whole to end)))))

(defun %clip (text limit)
  (if (> (length text) limit)
      (format nil "~a... [~d more characters cut]" (subseq text 0 limit) (- (length text) limit))
      text))
