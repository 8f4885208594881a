;;;; The prompt: words are a question, and what starts with a parenthesis is Lisp.

(defconstant +prompt-help+ "Words are a question. What starts with ( is Lisp, as the model has it.
  * ** ***                   the last values
  (agent:new)                start a new conversation
  (agent:undo)               take back the last question
  (agent:history)            show the conversation
  (agent:forget)             wipe the memory and the skills
  (agent:run \"question\")     ask from Lisp
  (setf agent:*model* \"…\")   change the model
  (skills)                   list what has been defined
Ctrl-C stops what is going on. exit or Ctrl-D leaves.")

(defvar *new-data* nil "What -f named, until it has gone with a question.")

(defun run-prompt ()
  (when (setting "--file")
    (keep-input (setf *new-data* (file-data))))
  (tell-user "Ask a question, or type Lisp in parentheses. There is help, and exit.")
  (loop with entry = ""
        until (member entry '(:end "exit" "quit" "(exit)" "(quit)") :test #'equalp)
        do (let ((failure (failure-of (obey (shiftf entry ""))
                                      (%service "cost")
                                      (setf entry (read-entry)))))
             (%service "prompt")
             (case (first failure)
               ((nil))
               (:closed (return))
               (:interrupted (tell-user "~%Stopped."))
               (t (when (plusp (length (second failure)))
                    (notice "~a" (second failure))))))))

(defun read-entry ()
  "Return a question, or Lisp with as many lines as it takes, or :END."
  (%service "prompt")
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
  (cond ((equal text ""))
        ((equalp text "help") (tell-user "~a" +prompt-help+))
        ((lisp-p text) (run-typed text))
        (t (let ((data (shiftf *new-data* nil)))
             (%service "show" (ask-question (if data (with-data text data) text)))))))

(defun run-typed (text)
  (let ((failure (failure-of (%service "typed" text))))
    (when (and (eq (first failure) :fatal) (prose-p text))
      (tell-user "That was run as Lisp. To ask it as a question, put a word before the ( or use ~
                  (agent:run \"…\")."))
    (when failure
      (%throw '%unhandled failure))))

(defun prose-p (text)
  "Does TEXT go on after its parentheses, or hold only three or more plain words?"
  (ppcre:scan "^\\(.*[^)]\\z|^\\((?:[A-Za-z',]+ ){2,}[A-Za-z?.]+\\)\\z" text))
