;;;; The prompt: words are a question, and what starts with a parenthesis is Lisp.

(defconstant +prompt-help+ "Words are a question. What starts with ( is Lisp, as the model has it.
  /new          (agent:new)                start a new conversation
  /undo         (agent:undo)               take back the last question
  /history      (agent:history)            show the conversation
  /forget       (agent:forget)             wipe the memory and the skills
  /model NAME   (setf agent:*model* \"…\")   change the model
  /skills       (skills)                   list what has been defined
                (agent:run \"question\")     ask from Lisp
                * ** ***                   the last values
Ctrl-C stops what is going on. /exit or Ctrl-D leaves.")

(defconstant +commands+
    '(("/new" . "(agent:new)") ("/clear" . "(agent:new)") ("/undo" . "(agent:undo)")
      ("/history" . "(agent:history)") ("/forget" . "(agent:forget)") ("/skills" . "(skills)")
      ("/model" . "(princ agent:*model*)")))

(defun run-prompt ()
  (setf *data* (named-files))
  (tell-user "Ask a question, or type Lisp in parentheses. There is /help, and /exit.")
  (loop with entry = ""
        until (member entry '(:end "exit" "quit" "/exit" "/quit" "(exit)" "(quit)") :test #'equalp)
        do (let ((failure (failure-of (obey (shiftf entry "")))))
             (%service :prompt)
             (case (first failure)
               ((nil))
               (:closed (return))
               (:interrupted (tell-user "~%Stopped."))
               (t (when (plusp (length (second failure)))
                    (notice "~a" (second failure)))))
             (%service :cost)
             (setf entry (read-entry)))))

(defun read-entry ()
  "Return a question, or Lisp with as many lines as it takes, or :END."
  (%service :prompt)
  (loop with text = ""
        for line = (read-typed-line (if (equal text "") "> " "  "))
        do (case line
             (:end (return :end))
             (:cancel (return ""))
             (t (setf text (%join text line %newline))))
        while (and (lisp-p (%trim-blanks text)) (unfinished-p text))
        finally (return (%trim-blanks text))))

(defun lisp-p (text)
  (or (%starts-with-p "(" text) (member text '("*" "**" "***") :test #'equal)))

(defun unfinished-p (text)
  (with-input-from-string (in text)
    (let ((*read-suppress* t))
      (handler-case (loop until (eq (read in nil in) in))
        (end-of-file () t)
        (error () nil)))))

(defun obey (text)
  (multiple-value-bind (word rest) (%cut-at " " text)
    (let ((command (cdr (assoc word +commands+ :test #'equalp))))
      (cond ((equal text ""))
            ((or (equalp text "help") (equalp word "/help") (equal word "/?"))
             (tell-user "~a" +prompt-help+))
            ((and rest (equalp word "/model"))
             (run-typed (format nil "(setf agent:*model* ~s)" (%trim-blanks rest))))
            ((and rest (or command (equalp word "/exit") (equalp word "/quit")))
             (fail :usage "~a takes nothing after it." word))
            ;; A command has said all that there is to say, and after EMIT no value is shown.
            (command (run-typed (%join command " (emit \"\")")))
            ;; A question may well start with a path.
            ((and (%starts-with-p "/" text) (ppcre:scan "^/[\\w-]*\\z" text))
             (fail :usage "there is no command ~a. /help lists them." text))
            ((lisp-p text) (run-typed text))
            (t (ask-at-prompt text))))))

(defun ask-at-prompt (question)
  "What -f named waits for a question that is answered, but a picture may be why none is."
  (let ((failure (failure-of (%service :show (%service :run question)))))
    (when (and (eq (first failure) :fatal) (notevery #'text-p *data*))
      (setf *data* (remove-if-not #'text-p *data*))
      (notice "the next question will go without the picture or PDF."))
    (when failure
      (%throw '%unhandled failure))))

(defun run-typed (text)
  (let ((failure (failure-of (%service :typed text))))
    (when (and (eq (first failure) :fatal) (prose-p text))
      (tell-user "That was run as Lisp. To ask it as a question, put a word before the ( or use ~
                  (agent:run \"…\")."))
    (when failure
      (%throw '%unhandled failure))))

(defun prose-p (text)
  "Does TEXT go on after its parentheses, or hold only three or more plain words?"
  (ppcre:scan "^\\(.*[^)]\\z|^\\((?:[A-Za-z',]+ ){2,}[A-Za-z?.]+\\)\\z" text))
