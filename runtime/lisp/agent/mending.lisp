;;;; Making any history one that a strict server takes, whatever the file holds. It is sent a step
;;;; at a time, where a step is a message together with the results of its calls.

(defconstant +own-fields+
    '("date" "notes" "data" "words" "corrections" "received" "parent" "forked_at")
  "The fields of a stored message that are ours, and mean nothing to a server.")

(defconstant +interrupted+
    "ERROR: The run was interrupted. This call may have had some effect, and was not run again.")

(defun mended-step (start)
  "Return the messages to send for the step that begins with message number START."
  (let* ((calls (and (not (question-p start)) (calls (stored start))))
         (mended (mended-calls calls))
         (message (mended-message start mended))
         (results (and calls (mended-results start calls mended))))
    `(,@(list-field (stored start) "corrections")
      ,@(if (and (conceded-p :plain) (< start (current question)))
            (step-as-text message results)
            (cons message results))
      ;; Some servers take a question only after an answer.
      ,@(and (or calls (question-p start))
             (question-p (next-step (1+ start)))
             (not (made-up-p start)) (not (made-up-p (next-step (1+ start))))
             (list (message "assistant" "(No answer was given.)"))))))

(defun mended-message (i calls)
  (let* ((message (stored i))
         (content (cond ((question-p i) (question-content i))
                        ((or (field message "content" 0)
                             (not (blank-text-p (content-text message))))
                         (field message "content"))
                        ((not calls) "(empty)")
                        ((and (equal (field message "content") "") (not (conceded-p :strict))) "")
                        (t :null))))
    `(("role" . ,(cond ((not (question-p i)) "assistant")
                       ((made-up-p i) (field message "role"))
                       (t "user")))
      ("content" . ,content)
      ,@(and calls `(("tool_calls" . ,(coerce calls 'vector))))
      ,@(optional-fields message `("role" "content" "tool_calls" ,@+own-fields+)))))

(defun question-content (i)
  (multiple-value-bind (media absent) (media-to-send i)
    (let ((text (%join (notes-before i) (without-bulk i) absent)))
      (cond ((and (equal text (content-text (stored i))) (equal media (media (stored i)))
                  (field (stored i) "content" 0))
             (field (stored i) "content"))
            (t (content-of (if (blank-text-p text) "(empty)" text) media))))))

(defun optional-fields (object except)
  (and (not (conceded-p :strict)) (apply #'without object except)))

(defun mended-calls (calls)
  (loop for call in calls
        for id in (call-ids calls (lambda (n) (format nil "call~5,'0d" n)))
        collect (let ((name (text-field call "function" "name")))
                  `(("id" . ,id)
                    ("type" . "function")
                    ("function" ("name" . ,(if (tool-name-p name) name "unknown"))
                                ("arguments" . ,(or (strict-arguments call) "{}")))
                    ,@(optional-fields call '("id" "type" "function"))))))

(defun call-ids (calls invent)
  "Return the id of each call. For one that is missing or taken, INVENT is given the call's number."
  (let ((ids nil))
    (dolist (call calls (nreverse ids))
      (let ((id (text-field call "id")))
        (push (if (or (equal id "") (member id ids :test #'equal)) (funcall invent (length ids)) id)
              ids)))))

(defun tool-name-p (name)
  (or (equal name "lisp-eval") (ppcre:scan "^[A-Za-z0-9_-]{1,64}\\z" name)))

(defun strict-arguments (call)
  "Return the arguments of CALL as the text of a strict JSON object, or NIL if they are none."
  (let ((given (field call "function" "arguments")))
    (if (and (stringp given) (%json-object-p given))
        given
        (let ((object (if (stringp given) (parse-json given) given)))
          (and (consp object) (%json object nil))))))

(defun mended-results (start calls mended)
  "Return a result for each of the CALLS in message number START, with the id of its MENDED twin."
  (let ((unused (loop for i from (1+ start) while (result-p i) collect i)))
    (loop for call in calls
          for twin in mended
          for i = (loop for i in unused
                        when (equal (field (stored i) "tool_call_id") (field call "id")) return i)
          for text = (if i (without-bulk i) +interrupted+)
          do (setf unused (if (eql i (first unused)) (rest unused) (remove i unused)))
          collect `(("tool_call_id" . ,(field twin "id"))
                    ,@(message "tool" (if (equal text "") "(empty)" text))
                    ,@(and i (optional-fields (stored i) '("role" "content" "tool_call_id")))))))

;;; For a server that will not take what another model wrote

(defun step-as-text (message results)
  (if results
      (list (message "assistant"
                     (format nil "~a~&(With the tool, I ran: ~{~a~^ And: ~})"
                             (content-text message) (mapcar #'call-text (calls message))))
            (results-as-text results))
      (list (message (field message "role") (field message "content")))))

(defun results-as-text (results)
  (message "user" (format nil "~{The tool returned: ~a~^~%~}" (mapcar #'content-text results))))
