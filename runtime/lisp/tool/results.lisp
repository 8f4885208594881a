;;;; The text of a result: what was printed, the value and any further values, cut to fit.

(defconstant %result-limit 16000 "The most characters of a result that the model is sent.")
(defconstant %most-values 20 "Further values beyond these have one share of that between them.")

(defvar agent:*result* "" "The whole text of the latest result that was cut.")
(defvar %*result-room* 0 "How long the result of the call in progress may be.")

(defun %room-for (caller)
  (if (eq caller :eval) most-positive-fixnum %result-limit))

(defun %shown-values (first more)
  "Return the text of each value. A table stops in time to say how much it leaves out."
  (let* ((%*table-room* (- %*result-room* 1000)) (*print-readably* nil) (text (%text-of first t)))
    (when (eq (%kind (car (cdr (cdr more)))) 'quri:uri) ; a response, whose headers are noise
      (setq %*table-room* 0))
    (cons text (%map '%further-text more))))

(defun %further-text (value)
  (if (%condition-p value)              ; as from IGNORE-ERRORS, whose NIL alone says nothing
      (format nil "#<~s ~s>" (type-of value) (ignore-errors (princ-to-string value)))
      (%text-of value t)))

(defun %result (printed texts)
  "Return what was PRINTED and then the TEXTS of the values. Each may lose its middle, to fit."
  (let* ((gap (if (or (equal printed "") (equal (car texts) "") (%ends-with-p %newline printed))
                  ""
                  %newline))
         (more (and (cdr texts) (%more-parts (cdr texts))))
         ;; Secrets are masked first, or a cut could leave a part of one.
         (parts (%map '%masked-for-caller (list* (%join printed gap) (car texts) more)))
         (whole (%apply '%join parts)))
    (if (<= (%size whole) %*result-room*) whole (%apply '%join (%cut parts whole)))))

(defun %masked-for-caller (text)
  "What --eval prints is the user's own data, and is neither sent nor stored."
  (if (eq (%caller) :eval) text (%masked text)))

(defun %more-parts (texts)
  (loop for rest on texts
        for count from 1
        for last-p = (or (not (cdr rest)) (= count %most-values))
        collect (if (= count 1) (%join %newline "[More values: ") ", ")
        collect (if last-p (format nil "~{~a~^, ~}]" rest) (car rest))
        until last-p))

;;; A result that is too long

(defun %cut (parts whole)
  (setq agent:*result* whole)
  (loop with share = (%share (mapcar #'length parts) %*result-room*)
        for part in parts
        sum (length part) into end
        collect (%both-ends whole (- end (length part)) end share)))

(defun %share (sizes room)
  "Return how much of ROOM each long part may have, once the short ones have had all they need."
  (loop for left downfrom (length sizes)
        for size in (sort sizes #'<)
        when (> (* size left) room) return (floor room left)
        do (decf room size)))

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
