;;;; What to make of the server's reply. The functions for Rust return the reply, made fit to store,
;;;; or NIL if there is to be another request. retries.lisp decides that.

(defun agent-reply (status headers body)
  (let* ((reply (parse-json body))
         (choice (field reply "choices" 0))
         (error (find-if #'real-error-p (list (field reply "error") (field choice "error")
                                              (field reply 0 "error")))))
    (add-usage (field reply "usage"))
    (cond ((or error (>= status 300)) (remedy (refusal status headers error body)))
          ((or (atom (field choice "message")) (equal (field choice "finish_reason") "error"))
           (remedy (make-trouble :passing
                                 (if (blank-text-p body)
                                     "the server's reply is blank."
                                     (%join "the server's reply is cut short or not a completion: "
                                            (one-line body 200))))))
          (t (accept (storable (field choice "message")) (field choice "finish_reason")
                     (field reply "usage"))))))

(defun real-error-p (error)
  "Some servers put an empty error beside a good answer."
  (cond ((consp error) (some (lambda (entry) (real-error-p (cdr entry))) error))
        ((vectorp error) (plusp (length error)))
        (t (not (member error '(nil :null :false 0))))))

(defun agent-unreachable (failure url)
  (destructuring-bind (kind words) failure
    (remedy (if (eq kind :timeout)
                (make-trouble :timeout (format nil "~a did not answer in ~a seconds (AGENT_WAIT)."
                                               url (setting "AGENT_WAIT")))
                (make-trouble kind (format nil "cannot get a reply from ~a: ~a." url words))))))

(defvar *replies* 0 "How many replies the user's own conversations have had.")
(defvar *replies-with-calls* 0)

(defun accept (message reason usage)
  (let ((text (content-text message)))
    (cond ((and (blank-text-p text) (or *wanted-summary* (not (calls message))))
           (remedy (make-trouble :passing (format nil "the model gave an empty answer~@[ (~a)~]."
                                                  (or (field message "refusal") reason)))))
          (*wanted-summary* (add-summary (%trim-blanks text)) nil)
          (t (cond ((equal reason "length")
                    (notice "the reply was cut off at the model's length limit."))
                   ((equal reason "content_filter")
                    (notice "the reply was cut off by a content filter.")))
             (check-usage usage)
             (incf *replies*)
             (when (calls message)
               (incf *replies-with-calls*))
             `(("choices" . ,(vector `(("message" . ,message)))))))))

(defun storable (message)
  "Return MESSAGE with plain text for content, and with calls that can be run and answered."
  (let* ((content (field message "content"))
         (text (after-thinking (content-text message)))
         (calls (calls message)))
    (setf message (with-field (without message "tool_calls") "role" "assistant"))
    (when (and content (not (equal content text)))
      (setf message (acons "received" content (with-field message "content" text))))
    (if calls
        (acons "tool_calls" (map 'vector #'storable-call calls (call-ids calls #'random-id))
               message)
        message)))

(defun after-thinking (text)
  "Return TEXT without the <think> block that some models start with."
  (let ((start (position-if-not #'%blank-p text)))
    (if (and start (%starts-with-p "<think>" (subseq text start)))
        (string-left-trim '(#\Newline #\Return #\Space)
                          (or (nth-value 1 (%cut-at "</think>" text)) ""))
        text)))

(defun random-id (number)
  "Mistral's templates demand nine letters or digits."
  (format nil "~36,9,'0r" (random (expt 36 9) (make-random-state t))))

(defun storable-call (call id)
  (let ((arguments (or (strict-arguments call) (text-field call "function" "arguments"))))
    `(("id" . ,id) ("type" . "function")
      ,@(without (with-arguments call arguments) "id" "type"))))
