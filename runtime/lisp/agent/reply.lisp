;;;; What to make of the server's reply: a message that is fit to store, or else a TROUBLE.

(defun judged (outcome)
  "OUTCOME is what came of posting: see `outcome` in kernel/extras/requests.rs."
  (destructuring-bind (kind what &optional status headers) outcome
    (case kind
      (:reply (checked what 200 nil nil))
      (:response (checked (parse-json what) status headers what))
      (:timeout (make-trouble :timeout (format nil "~a did not answer in ~a seconds (AGENT_WAIT)."
                                               (setting :endpoint) (setting :wait))))
      (t (make-trouble kind (format nil "cannot get a reply from ~a: ~a."
                                    (setting :endpoint) what))))))

(defun checked (reply status headers text)
  (let* ((choice (field reply "choices" 0))
         (error (loop for error in (list (field reply "error") (field choice "error")
                                         (field reply 0 "error"))
                      when (and error (real-error-p error)) return error)))
    (when (and (not (%service :count (field reply "usage"))) choice (eq (setting :command) :think))
      (warn-once "the server reports no cost, so --budget cannot work; --wakes still stops it."))
    (flet ((body () (or text (%json reply nil))))
      (cond ((or error (>= status 300)) (refusal status headers error (body)))
            ((or (atom (field choice "message")) (equal (field choice "finish_reason") "error"))
             (make-trouble :passing
                           (if (blank-text-p (body))
                               "the server's reply is blank."
                               (%join "the server's reply is cut short or not a completion: "
                                      (one-line (body) 200)))))
            (t (let ((message (storable (field choice "message"))))
                 (if (and (blank-text-p (content-text message)) (not (calls message)))
                     (empty-answer reply)
                     (with-message reply message))))))))

(defun real-error-p (error)
  "Some servers put an empty error beside a good answer."
  (cond ((consp error) (some (lambda (entry) (real-error-p (cdr entry))) error))
        ((vectorp error) (plusp (length error)))
        (t (not (member error '(nil :null :false 0))))))

(defun empty-answer (reply)
  (make-trouble :passing (format nil "the model gave an empty answer~@[ (~a)~]."
                                 (or (field (reply-message reply) "refusal")
                                     (field reply "choices" 0 "finish_reason")))))

(defun reply-message (reply)
  (field reply "choices" 0 "message"))

(defun with-message (reply message)
  (destructuring-bind (choice &rest others) (list-field reply "choices")
    (with-field reply "choices" (apply #'vector (with-field choice "message" message) others))))

(defun words-in (reply)
  "Return the text of REPLY, or else a TROUBLE."
  (cond ((trouble-p reply) reply)
        ((blank-text-p (content-text (reply-message reply))) (empty-answer reply))
        (t (%trim-blanks (content-text (reply-message reply))))))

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

(defun storable-call (call id)
  (let ((arguments (or (strict-arguments call) (text-field call "function" "arguments"))))
    `(("id" . ,id) ("type" . "function")
      ,@(without (with-arguments call arguments) "id" "type"))))

(defun after-thinking (text)
  "Return TEXT without the thinking that some models start with."
  (let ((end (and (search "think>" text) (thinking-end text))))
    (if end (string-left-trim '(#\Newline #\Return #\Space #\Tab) (subseq text end)) text)))

(defun thinking-end (text)
  "An answer may also merely speak of the tags. Then words follow them, or they are in a fence."
  (flet ((end-of (pattern) (nth-value 1 (ppcre:scan pattern text))))
    (or (end-of "(?s)^\\s*<think>(?![ ,.]).*?(</think>|\\z)")
        (end-of "(?s)^\\s*<think>.*?</think>[ \\t\\r]*(\\n|\\z)")
        ;; Some templates open the tag themselves.
        (let ((end (end-of "(?m)^[ \\t]*</think>[ \\t\\r]*$")))
          (and end (not (search "<think>" text :end2 end))
               (evenp (length (ppcre:all-matches-as-strings "```" text :end end)))
               end)))))

;;; Replies that are no answer

(defun objection (reply corrections)
  "If the model is to be asked again, return what to tell it. It has had CORRECTIONS already."
  (let ((text (%trim-blanks (content-text (reply-message reply)))))
    (cond ((calls (reply-message reply)) nil)
          ((call-as-text-p text)
           (when (>= (length corrections) 4)
             (fail :passing "the model keeps writing its call as text, so it or its server may not ~
                             support tools: ~a" (one-line text 200)))
           "That call was only text, so nothing was run. Call the tool itself, or else answer.")
          ((or (not (setting :json)) (current branch-p) (%service :accepts-json text)) nil)
          ((< (decf (current corrections-left)) 0)
           (fail :fatal "the model did not give one JSON value (--json). It said: ~a"
                 (one-line text 2000)))
          (t "That was not one valid JSON value, so it was thrown away, with all that you emitted.
Reply with the JSON alone, or emit it again."))))

(defconstant +tagged-calls+
    "(?xs) ^( <tool_call> \\s* ([\\[{<(]|lisp-eval) ((?!</tool_call>).)* (</tool_call>\\s*|\\z)
           | <function=.*</function> )+ \\z")

(defun call-as-text-p (text)
  "Is TEXT nothing but calls: in tags, or as JSON that names one of the tools?"
  (cond ((%starts-with-p "<" text) (ppcre:scan +tagged-calls+ text))
        ((and (search "\"name\"" text) (find (char text 0) "[{`"))
         (with-input-from-string
             (in (ppcre:regex-replace-all "^```\\w*|```\\z|^\\[TOOL_CALLS\\]" text ""))
           (ignore-errors
            (loop while (peek-char t in nil)
                  always (json-call-p (shasht:read-json* :stream in :object-format :alist))))))))

(defun json-call-p (json)
  (let* ((one (or (field json 0) (field json "tool_calls" 0) json))
         (call (or (field one "function") one)))
    (and (or (field call "arguments") (field call "parameters"))
         (loop for tool in (list-field (current options) "tools")
               thereis (equal (field tool "function" "name") (field call "name"))))))
