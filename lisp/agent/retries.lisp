;;;; When a request fails: change it, wait and send it again, or end the turn. Servers agree on
;;;; neither statuses nor codes, so here alone errors are told apart by their words.

(%defrecord trouble
  trouble-kind                          ; :PASSING if waiting may help
  trouble-words                         ; for the user
  trouble-status
  trouble-body                          ; in lower case
  trouble-wait)                         ; the seconds that the server asks for

(defun make-trouble (kind words)
  (%make 'trouble kind words 0 "" nil))

(defun refusal (status headers error body)
  (flet ((header (name) (cdr (assoc name headers :test #'string-equal))))
    (let* ((code (field error "code"))
           (status (cond ((>= status 300) status) ((integerp code) code) (t 502)))
           (wait (parse-integer (or (header "retry-after") "") :junk-allowed t))
           (cause (field error "metadata" "raw"))
           (words (format nil "~a~@[ (~a)~]"
                          (find-if #'stringp (list (field error "message") error body))
                          (and cause (if (stringp cause) cause (%json cause nil)))))
           (body (string-downcase body)))
      (%make 'trouble
             (if (or (member status '(408 429)) (>= status 500) (and wait (= status 402))
                     (mentions-any-p body '("tool_use_failed" "malformed_function_call"
                                            "failed to call a function")))
                 :passing
                 :fatal)
             (format nil "the server said ~d: ~a~@[ It redirects to ~a, which is not followed.~]"
                     status (one-line words 2000) (header "location"))
             status body wait))))

(defun mentions-any-p (text phrases)
  (some (lambda (phrase) (search phrase text)) phrases))

(defvar *changes-left* 0 "How many more times this request may be changed and sent again.")
(defvar *pauses* nil "The seconds of each pause that has been made for it, latest first.")

(defun reset-tries ()
  (setf *changes-left* 10 *pauses* nil))

(defun remedy (trouble)
  "Prepare another request and return NIL, or else fail."
  (cond ((and (>= (decf *changes-left*) 0) (change-request trouble)))
        (*wanted-summary* (give-up-summaries (trouble-words trouble)))
        ((pause-for trouble))
        (t (fail (if (member (trouble-kind trouble) '(:passing :timeout)) :passing :fatal)
                 "~a~@[ It asks for a wait of ~d seconds.~]~:[~;~%If the cause is in the ~
                  conversation, --undo takes back its last question, and --new starts afresh.~]"
                 (trouble-words trouble) (trouble-wait trouble)
                 (and (member (trouble-status trouble) '(400 403 413 422 451))
                      *file* (> (length *messages*) 2)))))
  nil)

(defun pause-for (trouble)
  "Wait, twice as long each time, unless that has been done four times or would take too long."
  (let ((pause (max (* (/ (setting "AGENT_PAUSE") 5) (expt 2 (length *pauses*)))
                    (or (trouble-wait trouble) 0))))
    (when (and (eq (trouble-kind trouble) :passing) (< (length *pauses*) 4)
               (<= (reduce #'+ *pauses* :initial-value pause) 25))
      (push pause *pauses*)
      (notice "~a Retrying in ~,1f seconds." (trouble-words trouble) pause)
      (sleep pause)
      t)))

(defun change-request (trouble)
  "Make the change that TROUBLE calls for, and return true if there is one."
  (let ((status (trouble-status trouble)) (body (trouble-body trouble)))
    (or (and (= status 402) (ask-for-less body))
        (and (overflow-p status body) (send-less))
        (and (member status '(400 422))
             (or (and (mentions-any-p body '("different conversation" "signature"))
                      (or (drop-thinking (question-number))
                          (drop-thinking (length *messages*))))
                 (drop-optional-fields body))))))

(defun ask-for-less (body)
  "With no max_tokens, OpenRouter wants credit for the longest reply that the model could give."
  (let ((amount (ppcre:register-groups-bind (digits) ("afford (\\d[\\d,]*)" body)
                  (parse-integer (remove #\, digits)))))
    (and amount (< 0 amount (or *most-tokens* (1+ amount)))
         (setf *most-tokens* amount))))

(defconstant +overflow-wordings+
    "(?x) context.(length|size|window) | too.(long|large) | too.many.(input.)?tokens
        | (prompt|input|message|token)s?.(length|count|limit|tokens) [^.]* exceed
        | exceed [^.]* (tokens?|length) | maximum.prompt | reduce.the.length
        | tokens?.must.(be|have)")

(defun overflow-p (status body)
  (or (= status 413)
      (and (>= status 400)
           (ppcre:scan +overflow-wordings+ body)
           ;; A limit on the tokens of a minute passes, unless this one request is beyond it.
           (or (/= status 429) (mentions-any-p body '("too large" "too long" "context")))
           (not (search "took too long" body)))))

(defun send-less ()
  (when (> *sent-tokens* 1200)          ; below that, there is nothing left to leave out
    (setf *context* (floor (* (min *sent-tokens* *context*) 3) 5))
    (notice "the request is too long for the model; sending less of the history.")))

(defun drop-optional-fields (body)
  (let ((sent (and (not *wanted-summary*) (optional-names))))
    (when (and sent
               (or (mentions-any-p body sent)
                   (mentions-any-p body '("unknown" "unrecognized" "unsupported" "unexpected"
                                          "extra" "additional prop"))))
      (forget-steps)
      (setf *strict* t))))

(defun optional-names ()
  "Return the names of the fields in the request that not every server knows."
  (flet ((in-message (message)
           (append (without message "role" "content" "tool_calls" "tool_call_id")
                   (loop for call in (calls message)
                         append (without call "id" "type" "function")))))
    (mapcar #'car (append (without (question-options) "model" "tools")
                          (loop for message in (view) append (in-message message))))))
