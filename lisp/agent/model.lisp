;;;; Talking to the model: the request, when to try again, and making the reply fit to store.

(defconstant %system-prompt
    (%join "You are a helpful agent with a live Common Lisp REPL. Prefer computing answers with "
           "lisp-eval over guessing. Your conversation history persists across sessions, and so do "
           "the functions and variables that you define: give them docstrings."))

(defconstant %tools
    (%quotes
     (%join
      "[{'type':'function','function':{'name':'lisp-eval','description':'Evaluate Common Lisp "
      "and return what it prints and its last value. Use this for computation, list "
      "manipulation, anything. Floats are doubles. Built in: dex, quri, shasht, uiop, cl-ppcre, "
      "alexandria, split-sequence, (parse-csv text), (parse-number text), (skills), and (agent "
      "task), which asks a sub-agent. Network, files, programs and environment need the user "
      "to pass --allow.','parameters':{'type':'object','properties':{'form':{'type':'string',"
      "'description':'One or more Common Lisp forms'}},'required':['form']}}}]")))

(defun %field (value &rest keys)
  "Follow KEYS, names or indexes, into a JSON value. What is missing or null is NIL."
  (dolist (key keys (if (eq value :null) nil value))
    (setq value
          (cond ((%fixnump key) (and (eq (%kind value) nil) (< key (%size value)) (%ref value key)))
                ((hash-table-p value) (cdr (%entry key value)))))))

(defun %parse-json (text)
  "Return the JSON value that is all of TEXT, or NIL."
  (let ((in (%input-stream text 0)))
    (handler-case (let ((value (%json-value in 100)))
                    (and (eq (%skip-blanks text (%stream-position in) (%size text))
                             (%size text)) value))
      (error () nil))))

(defun %message (role content &rest more)
  "Return the JSON text of a message, with its keys in order as `json` in main.rs has them."
  (%json-text `(:object-plist "content" ,content "role" ,role ,@more)))

(defun %content-text (message)
  (let ((content (%field message "content")))
    (cond ((stringp content) content)
          ((vectorp content)
           (%apply '%join (%map (lambda (part)
                                  (let ((text (if (stringp part) part (%field part "text"))))
                                    (if (stringp text) text "")))
                                (%listed content))))
          (t ""))))

(defun %request-body (messages tools-p)
  "The messages come last, so that a request begins with the same bytes as the one before."
  (%join (%quotes "{'model':") (%json-text %*model*)
         (if tools-p (%join (%quotes ",'cache_control':{'type':'ephemeral'},'tools':") %tools) "")
         (%quotes ",'messages':[") (%joined messages ",") "]}"))

;;; Posting

(defun %post (body attempts)
  "Return the reply's first choice. Or return NIL, a kind of failure and what is known of it."
  (let ((pause (/ %*pause* 5)) (waited 0))
    (block posting
      (%while t
        (multiple-value-bind (choice kind reason asked) (%post-once body)
          (let ((delay (max pause (or asked 0))))
            (cond ((or (not (eq kind :passing)) (eq (decf attempts) 0))
                   (return-from posting (values choice kind reason)))
                  ((> (incf waited delay) 25)
                   (return-from posting
                     (values nil kind (format nil "~a~@[ It asks for a wait of ~d seconds.~]"
                                              reason asked)))))
            (%notice "~a Retrying in ~,1f seconds." reason delay)
            (sleep delay)
            (setq pause (* 2 pause))))))))

(defun %post-once (body)
  (let ((reply (%door (%milliseconds %*wait*)
                      (list "model" "POST" %*endpoint* body "Content-Type: application/json"))))
    (cond ((%timed-out-p reply)
           (values nil :silent (format nil "~a did not answer in ~a seconds (AGENT_WAIT)."
                                       %*endpoint* %*wait*)))
          ((consp reply)
           (values nil (if (%mentions-any-p (car reply) '("certificate" "over 24")) :fatal :passing)
                   (format nil "cannot get a reply from ~a: ~a." %*endpoint* (car reply))))
          (t (multiple-value-call '%judge-reply (%parse-response reply))))))

(defun %mentions-any-p (text phrases)
  (let ((text (%case text nil)))
    (some (lambda (phrase) (%search phrase text 0)) phrases)))

(defun %judge-reply (status headers body)
  (let* ((json (%parse-json (%reply-text body)))
         (choice (%field json "choices" 0))
         (error (or (%field json "error") (%field choice "error") (%field json 0 "error"))))
    (%add-usage (%field json "usage"))
    (cond ((or error (>= status 300)) (%judge-error status headers error (%reply-text body)))
          ((and (hash-table-p (%field choice "message"))
                (not (equal (%field choice "finish_reason") "error")))
           choice)
          (t (values nil
                     :passing (format nil "the server's reply is ~:[cut short or not a completion: ~
                                           ~a~;blank.~]"
                                      (eq (%size (%trim-blanks body)) 0) (%one-line body 200)))))))

(defun %judge-error (status headers error body)
  (let* ((code (%field error "code"))
         (status (cond ((>= status 300) status) ((%fixnump code) code) (t 502)))
         (asked (parse-integer (or (%header "retry-after" headers) "") :junk-allowed t))
         (raw (%field error "metadata" "raw"))
         (words (format nil "~a~@[ (~a)~]"
                        (cond ((%field error "message")) ((stringp error) error) (t body))
                        (and raw (if (stringp raw) raw (%json-text raw))))))
    (values nil
            (cond ((or (eq status 413)
                       (and (%memq status '(400 422 500 502))
                            (%mentions-any-p body '("context length" "context_length" "context size"
                                                    "context window" "prompt is too long"))))
                   :too-long)
                  ((and (eq status 400)
                        (%mentions-any-p body '("different conversation" "signature")))
                   :stale-thinking)
                  ((or (%memq status '(408 429)) (>= status 500) (and asked (eq status 402)))
                   :passing)
                  (t :fatal))
            (format nil "the server said ~d: ~a~@[ It redirects to ~a, which is not followed.~]"
                    status (%one-line words 2000) (%header "location" headers))
            asked)))

;;; The reply

(defvar %*faults* nil "For each call that cannot be run, its id and what was wrong with it.")

(defun %clean-message (choice)
  "Return the message in CHOICE, with what a strict server would refuse to take back mended."
  (let ((message (%field choice "message")) (ids nil) (reason (%field choice "finish_reason")))
    (%puthash "role" message "assistant")
    (if (%field message "tool_calls" 0)
        (%puthash "tool_calls" message
                  (%list-to-object nil (%map (lambda (call)
                                               (let ((call (%clean-call call ids)))
                                                 (push (%field call "id") ids)
                                                 call))
                                             (%listed (%field message "tool_calls")))))
        (remhash "tool_calls" message))
    (cond ((not (or ids (> (%size (%trim-blanks (%content-text message))) 0)))
           (%fail :passing "the model gave an empty answer~@[ (~a)~]."
                  (or (%field message "refusal") reason)))
          ((equal reason "length") (%complain "the reply was cut off at the model's length limit."))
          ((equal reason "content_filter")
           (%complain "the reply was cut off by a content filter.")))
    message))

(defun %table-or-new (value)
  (if (hash-table-p value) value (%new-table 'equal)))

(defun %clean-call (call ids)
  (let* ((call (%table-or-new call))
         (function (%puthash "function" call (%table-or-new (%field call "function"))))
         (id (%field call "id"))
         (name (%field function "name"))
         (given (%field function "arguments"))
         (arguments (if (stringp given) (%parse-json given) given)))
    (unless (and (stringp id) (> (%size id) 0) (not (%one-of-p id ids)))
      (setq id (%puthash "id" call (%small-digits (random (expt 36 9)) 36 9))))
    (%puthash "type" call "function")
    (unless (and (stringp given) (hash-table-p arguments))
      (%puthash "arguments" function (%json-text (%table-or-new arguments))))
    (cond ((not (equal name "lisp-eval"))
           (unless (and (stringp name) (ppcre:scan "^[A-Za-z0-9_-]{1,64}$" name))
             (%puthash "name" function "unknown"))
           (push (cons id
                       (format nil "There is no tool called ~a. The only tool is lisp-eval." name))
                 %*faults*))
          ((not (stringp (%field arguments "form")))
           (push (cons id
                       (format nil "Nothing was run: the arguments must be a JSON object with the ~
                                    string ~s, but were ~a"
                               "form" (%clip (%json-text (or given :null)) 200)))
                 %*faults*)))
    call))

(defun %call-form (call)
  (let* ((arguments (%field call "function" "arguments"))
         (form (%field (if (stringp arguments) (%parse-json arguments) arguments) "form")))
    (if (stringp form) form "")))
