;;;; What a form can ask of the agent. The primitives behind these functions are in
;;;; extras/primitives.rs, which also checks who is asking.

(%defprimitive %emit (text data-p) (error "Saved skills can only compute while they load."))

;;; Output

(defvar %*emitted* nil "Has the call in progress written to stdout?")

(defun emit (text)
  "Write the string TEXT to the user's stdout, exactly as it is. Return NIL."
  (setq %*emitted* t)
  (%emit (%simple (%check text stringp string)) t))

(defun say (text &key to)
  "Under --think, write one line for people to read, addressed TO someone if that is given."
  (%say (format nil "~@[~a: ~]~a" to text))
  text)

;;; Skills

(defun skills ()
  "Print the definitions that are kept, and the Markdown skills. Return how many there are."
  (let ((lines (%lines (%skill-descriptions))))
    (format t "~{~a~%~}" lines)
    (length lines)))

(defun skill (name)
  "Return the text of the Markdown skill called NAME."
  (let ((text (%instructions (if (symbolp name) (string-downcase name) (string name)))))
    (incf %*result-room* (* 2 (length text))) ; instructions are of no use in part
    text))

;;; The transcript

(defun %messages-from (json)
  (shasht:read-json* :stream json :object-format :alist :array-format :list :null-value nil))

(defun transcript (start &optional (end start) &key branch)
  "Return the messages numbered START to END, of the memory or a BRANCH, each as (number . alist)."
  (loop for message in (%messages-from (%transcript (min (%check-natural start) 1000000000)
                                                    (min (%check-natural end) 1000000000)
                                                    (and branch (string branch))))
        for number from start
        collect (cons number message)))

(defun search-transcript (text &key branch)
  "Return (number role excerpt) for the messages that hold TEXT in any case: the first 25 and the
last 25, if there are more."
  (%messages-from (%search-transcript (string text) (and branch (string branch)))))

;;; Sub-agents, and rows

(defvar %*branches* nil "The names of the branches that the call in progress has made.")

(defun agent (task &key fork)
  "Give TASK to a sub-agent, which starts afresh or with FORK from this history. Return its answer."
  (%pass-on-model)
  (destructuring-bind (answer failure branch)
      (%sub-agent (%simple (%check task stringp string)) fork)
    (when branch
      (push branch %*branches*))
    (or answer (error "~a" failure))))

(defun %branches-note ()
  (format nil "Sub-agents: ~{~a~^, ~}. Read one with (transcript 0 99 :branch ~s)."
          (reverse %*branches*) (first %*branches*)))

(defun ask-each (prompts)
  "Put each string in the list PROMPTS to a model, with no tools and no history, several at a time.
Return the list of answers, with NIL for one that failed."
  (%pass-on-model)
  (let* ((rows (map 'list (lambda (it) (%simple (%check it stringp string))) prompts))
         (answers-and-note (%ask-each rows)))
    (when (cdr answers-and-note)
      (%remark "~a" (cdr answers-and-note)))
    (car answers-and-note)))

;;; For the user to type

(defvar agent:*model* nil "The name of the model. Only a form that the user types can set it.")
(defvar %*model* nil "The name that Rust has.")

(defun %pass-on-model ()
  (unless (equal agent:*model* %*model*)
    (%model (%simple (%check agent:*model* stringp string)))
    (setq %*model* agent:*model*)))

(defun agent:run (question)
  "Ask the agent QUESTION, and return its answer."
  (%pass-on-model)
  (%run (%simple (%check question stringp string))))

(defun agent:new ()
  "Start a new conversation. The skills stay, and the old one can still be searched."
  (write-line (%new))
  (%renew-data))

(defun agent:undo ()
  "Take back the last question, and all that followed it."
  (write-line (%undo))
  (%renew-data))

(defun agent:history ()
  "Print the conversation."
  (write-line (%history))
  nil)

(defun agent:forget ()
  "Wipe the memory and the skills."
  (write-line (%forget))
  (%forget-all))

(defun %forget-all ()
  (%forget-skills)
  (%renew-data))
