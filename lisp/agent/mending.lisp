;;;; Making any history one that a strict server takes, whatever the file holds. It is sent a step
;;;; at a time, where a step is a message together with the results of its calls.

(defconstant +own-fields+ '("date" "received" "parent" "forked_at")
  "The fields of a stored message that are ours, and mean nothing to a server.")

(defconstant +thinking-fields+ '("reasoning" "reasoning_content" "reasoning_details"))

(defconstant +interrupted+
    "ERROR: The run was interrupted. This call may have had some effect, and was not run again.")

(defun stored (i)
  "Return message number I, or NIL."
  (and (< i (length *messages*)) (aref *messages* i)))

(defun result-p (i)
  (role-p "tool" (stored i)))

(defun question-p (i)
  "Is message number I sent as the user's? So is any whose role a server might not know."
  (and (stored i) (not (result-p i)) (not (role-p "assistant" (stored i)))))

(defun mended-step (start)
  "Return the messages to send for the step that begins with message number START."
  (let* ((results (loop for i from (1+ start) while (result-p i) collect (stored i)))
         (calls (and (not (question-p start)) (calls (stored start))))
         (mended (mended-calls calls)))
    `(,(mended-message start mended)
      ,@(loop for call in calls
              for twin in mended
              for result = (find (field call "id") results
                                 :key (lambda (it) (field it "tool_call_id")) :test #'equal)
              do (setf results (remove result results :count 1))
              collect (mended-result result (field twin "id")))
      ;; Some servers take a question only after an answer.
      ,@(and (or calls (question-p start))
             (question-p (next-step (1+ start)))
             (list (message "assistant" "(No answer was given.)"))))))

(defun next-step (i)
  "Return where the first step from message number I on begins."
  (loop while (result-p i) do (incf i))
  i)

(defun mended-message (i calls)
  (let* ((message (stored i))
         (text (content-text message))
         (day (day-of message))
         (content (cond ((and day (not (equal day (today))) (stringp (field message "content")))
                         (format nil "[Asked on ~a] ~a" day text))
                        ((or (field message "content" 0) (not (blank-text-p text)))
                         (field message "content"))
                        (calls (if (and (equal (field message "content") "") (not *strict*))
                                   ""
                                   :null))
                        (t "(empty)"))))
    `(("role" . ,(if (question-p i) "user" "assistant"))
      ("content" . ,content)
      ,@(and calls `(("tool_calls" . ,(coerce calls 'vector))))
      ,@(optional-fields message `("role" "content" "tool_calls" ,@+own-fields+
                                   ,@(and (< i *thinking-from*) +thinking-fields+))))))

(defun optional-fields (object except)
  (and (not *strict*) (apply #'without object except)))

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

(defun mended-result (result id)
  (let ((text (content-text result)))
    `(("tool_call_id" . ,id)
      ,@(message "tool"
                 (cond ((not result) +interrupted+)
                       ((equal text "") "(empty)")
                       (t text)))
      ,@(optional-fields result '("role" "content" "tool_call_id")))))

;;; Messages that cannot be parted, and are too long together

(defun squeezed (messages tokens)
  "Return MESSAGES within TOKENS. Their texts are cut ever shorter, and then calls are left out."
  (loop for limit = (* 4 tokens) then (floor (* limit 4) 5)
        for short = (mapcar (lambda (message) (shortened message (max limit 40))) messages)
        when (<= (tokens (coerce short 'vector)) tokens) return short
        when (< limit 40)
          return (let ((fewer (halved messages)))
                   (if (equal fewer messages) short (squeezed fewer tokens)))))

(defun shortened (message limit)
  (flet ((short-call (call)
           (if (> (length (text-field call "function" "arguments")) (+ limit 20))
               (with-arguments call (%json `(("form" . ,(%clip (call-form call) limit))) nil))
               call)))
    (loop for entry in message
          for (key . value) = entry
          if (equal key "tool_calls")
            collect (cons key (map 'vector #'short-call value))
          else if (or (member key '("role" "tool_call_id") :test #'equal)
                      (<= (length (%json value nil)) limit))
            collect entry
          else if (equal key "content")
            collect (cons key (%clip (content-text message) limit)))))

(defun halved (messages)
  "Return MESSAGES with only the first half of each one's calls, and their results."
  (let ((kept nil))
    (loop for message in messages
          for calls = (calls message)
          if (rest calls)
            do (setf kept (subseq calls 0 (ceiling (length calls) 2)))
            and collect `(,@(message "assistant" "(More calls were run than there is room for.)")
                          ("tool_calls" . ,(coerce kept 'vector)))
          else if calls
            do (setf kept calls) and collect message
          else if (or (not (role-p "tool" message))
                      (find (field message "tool_call_id") kept
                            :key (lambda (call) (field call "id")) :test #'equal))
            collect message)))
