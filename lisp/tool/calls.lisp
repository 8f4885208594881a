;;;; What a form can ask of the agent. Each is a request to agent/services.lisp, in the other image.

(defun skills ()
  "Print the definitions that are kept, and the Markdown skills. Return how many there are."
  (let ((lines (append (mapcar (lambda (line) (%from line (1+ (position (code-char 9) line))))
                               (%lines (%skill-lines "")))
                       (%lines (%ask "documents")))))
    (format t "~{~a~%~}" lines)
    (length lines)))

(defun skill (name)
  "Return the text of the Markdown skill called NAME."
  (%ask "document" (if (symbolp name) (string-downcase name) (string name))))

(defun %messages-from (json)
  (let ((shasht:*read-default-object-format* :alist) (shasht:*read-default-array-format* :list)
        (shasht:*read-default-null-value* nil))
    (shasht:read-json json)))

(defun transcript (start &optional (end start) &key branch)
  "Return the messages numbered START to END, of the memory or a BRANCH, each as (number . alist)."
  (loop for message in (%messages-from (%ask "transcript" (%digits (%check-natural start))
                                             (%digits (min (%check-natural end) %for-ever))
                                             (or branch "")))
        for number from start
        collect (cons number message)))

(defun search-transcript (text &key branch)
  "Return (number role excerpt) for the messages that hold TEXT in any case: the first 25 and the
last 25, if there are more."
  (%messages-from (%ask "search" (string text) (or branch ""))))

(defun agent (task &key fork)
  "Give TASK to a sub-agent, which starts afresh or with FORK from this history. Return its answer."
  (%ask "agent" (%simple (%check task stringp string)) (if fork "fork" "")))

(defun say (text &key to)
  "Under --think, write one line for people to read, addressed TO someone if that is given."
  (%ask "say" (format nil "~@[~a: ~]~a" to text))
  text)

(defun agent:run (question)
  "Ask the agent QUESTION, and return its answer."
  (%ask "run" (%simple (%check question stringp string))))

(defun agent:forget ()
  "Wipe the memory."
  (write-line (%ask "forget"))
  nil)
