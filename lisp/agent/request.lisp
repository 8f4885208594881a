;;;; What is posted for each step of a conversation: Rust's request, fitted to the server.

(defvar *messages* nil "The messages of the conversation in progress, in a vector.")
(defvar *file* nil "Its file, the memory or a branch, if it has one.")
(defvar *options* nil "The fields of its requests other than the messages.")
(defvar *outermost* nil "In a sub-agent, the messages of the user's own conversation.")

;; What the server has shown that it needs holds for the rest of the run.
(defvar *context* (setting "AGENT_CONTEXT") "How many tokens a request may hold.")
(defvar *most-tokens* nil "The longest reply that the account can pay for, if that is known.")
(defvar *strict* nil "Has the server refused a field that it does not know?")

(defvar *sent-tokens* 0 "An estimate of the size of the latest request.")

(defmacro with-new-conversation (&body body)
  "Run BODY, which takes a turn, and afterwards go on with the conversation in progress, if any."
  `(let ((*outermost* (or *outermost* *messages*))
         *messages* *file* *options* *steps* *verbatim* *system* *cut* *summaries*
         *thinking-from* *summarising* *failures* *new-failures*)
     ,@body))

(defun agent-request (model tools new-messages first-p file skills)
  "Return the body to post next, given the messages that have come since the last time. With the
first of a conversation come its FILE, and the names and descriptions of the SKILLS."
  (setf *options* (list (cons "model" model) (cons "tools" tools)))
  (cond (first-p (open-conversation new-messages file skills)
                 (unless *outermost*
                   (setf *summaries-left* 10)))
        (t (dolist (message new-messages)
             (vector-push-extend message *messages*))))
  (when new-messages
    (reset-tries)
    (check-progress new-messages))
  (when (over-budget-p)
    (fail :passing "the budget is spent."))
  (make-room)
  (let ((body (or (summary-request) (request-body (view-text) (question-options)))))
    (setf *sent-tokens* (text-tokens body))
    body))

(defun open-conversation (messages file skills)
  (setf *messages* (make-array (length messages) :initial-contents messages
                                                 :adjustable t :fill-pointer t)
        *file* file
        *failures* nil
        *new-failures* 0)
  (open-view skills))

(defun question-options ()
  "Claude caches the start of a request only when it is asked to."
  (if (and (not *strict*) (search "claude" (string-downcase (field *options* "model"))))
      (acons "cache_control" '(("type" . "ephemeral")) *options*)
      *options*))

(defun request-body (messages options)
  "MESSAGES, which are JSON already, come last: so a request begins as the one before it did."
  (let ((head (%json (if *most-tokens* (acons "max_tokens" *most-tokens* options) options) nil)))
    (%join (subseq head 0 (1- (length head))) ",\"messages\":[" messages "]}")))

(defun text-tokens (text)
  "Estimate: three and a half bytes make a token."
  (1+ (floor (* 2 (1+ (%utf-8-size text))) 7)))

(defun tokens (value)
  (text-tokens (%json value nil)))

;;; A model that is stuck

(defvar *failures* nil "The calls that have failed since one last worked, each with its result.")
(defvar *new-failures* 0 "How many of them have come since the latest request.")

(defun times-failed (failure)
  (count failure *failures* :test #'equal))

(defun agent-failure (call result)
  "Return the RESULT of a CALL that failed, with a warning if that keeps happening."
  (let ((failure (list (call-form call) result)))
    (push failure *failures*)
    (incf *new-failures*)
    (if (< (times-failed failure) 3)
        result
        (format nil "~a~%[This same call has now failed in this same way ~d times. Do not repeat ~
                     it: change it, or tell the user what is in the way.]"
                result (times-failed failure)))))

(defun check-progress (new-messages)
  (let ((results (count-if (lambda (message) (role-p "tool" message)) new-messages)))
    (when (> results (shiftf *new-failures* 0))
      (setf *failures* nil))
    (when (and *failures* (>= (times-failed (first *failures*)) 6))
      (fail :passing "stopped, since the model keeps repeating a call that fails: ~a"
            (one-line (second (first *failures*)) 200)))))
