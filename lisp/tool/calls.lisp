;;;; What a form can ask of the agent. Most are requests to agent/services.lisp, in the other image.

(%defprimitive %serve (service &rest words))
(%defprimitive %emit (text data-p) (error "Saved skills can only compute while they load."))
(%defprimitive %choose-model (name) (error "Only the user can change the model."))

(defun %ask (service &optional (a "") (b "") (c ""))
  (let ((reply (%serve service a b c)))
    (if (consp reply) (error "~a" (second reply)) reply)))

;;; Data

(defvar %*emitted* nil "Has the call in progress written to stdout?")

(defun emit (text)
  "Write the string TEXT to the user's stdout, exactly as it is. Return NIL."
  (setq %*emitted* t)
  (%emit (%simple (%check text stringp string)) t))

(defun say (text &key to)
  "Under --think, write one line for people to read, addressed TO someone if that is given."
  (%ask "say" (format nil "~@[~a: ~]~a" to text))
  text)

;;; Skills

(defun skills ()
  "Print the definitions that are kept, and the Markdown skills. Return how many there are."
  (let ((lines (append (mapcar #'cdr (%skill-lines)) (%lines (%ask "documents")))))
    (format t "~{~a~%~}" lines)
    (length lines)))

(defun skill (name)
  "Return the text of the Markdown skill called NAME."
  (let ((text (%ask "document" (if (symbolp name) (string-downcase name) (string name)))))
    (incf %*result-room* (* 2 (length text))) ; instructions are of no use in part
    text))

;;; The transcript

(defun %messages-from (json)
  (shasht:read-json* :stream json :object-format :alist :array-format :list :null-value nil))

(defun transcript (start &optional (end start) &key branch)
  "Return the messages numbered START to END, of the memory or a BRANCH, each as (number . alist)."
  (loop for message in (%messages-from (%ask "transcript" (format nil "~d" (%check-natural start))
                                             (format nil "~d" (%check-natural end))
                                             (string (or branch ""))))
        for number from start
        collect (cons number message)))

(defun search-transcript (text &key branch)
  "Return (number role excerpt) for the messages that hold TEXT in any case: the first 25 and the
last 25, if there are more."
  (%messages-from (%ask "search" (string text) (string (or branch "")))))

;;; Sub-agents

(defvar %*branches* nil "The names of the branches that the call in progress has made.")

(defun agent (task &key fork)
  "Give TASK to a sub-agent, which starts afresh or with FORK from this history. Return its answer."
  (%pass-on-model)
  (destructuring-bind (branch answer failure)
      (coerce (%ask "agent" (%simple (%check task stringp string)) (if fork "fork" "")) 'list)
    (when branch
      (push branch %*branches*))
    (or answer (error "~a" failure))))

(defun %branches-note ()
  (format nil "Sub-agents: ~{~a~^, ~}. Read one with (transcript 0 99 :branch ~s)."
          (reverse %*branches*) (first %*branches*)))

;;; For the user to type

(defvar agent:*model* nil "The name of the model. Only a form that the user types can set it.")
(defvar %*model* nil "The name that Rust has.")

(defun %pass-on-model ()
  (unless (equal agent:*model* %*model*)
    (%choose-model (%simple (%check agent:*model* stringp string)))
    (setq %*model* agent:*model*)))

(defun agent:run (question)
  "Ask the agent QUESTION, and return its answer."
  (%pass-on-model)
  (%ask "run" (%simple (%check question stringp string))))

(defun %print-reply (service)
  (write-line (%ask service))
  nil)

(defun agent:new ()
  "Start a new conversation. The skills stay, and the old one can still be searched."
  (%print-reply "new"))

(defun agent:undo ()
  "Take back the last question, and all that followed it."
  (%print-reply "undo"))

(defun agent:history ()
  "Print the conversation."
  (%print-reply "history"))

(defun agent:forget ()
  "Wipe the memory and the skills."
  (%print-reply "forget")
  (%forget-skills)
  nil)
