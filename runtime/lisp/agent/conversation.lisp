;;;; The conversation in progress. Rust keeps a record for each, and passes it with every call.

(%defrecord conversation
  conversation-file                     ; the memory or a branch, if it is kept
  conversation-branch-p                 ; is it a sub-agent's?
  conversation-parent                   ; the one that was in progress when it began
  conversation-messages                 ; a vector
  conversation-origin                   ; see given.lisp, for this and the next
  conversation-numbers
  conversation-summaries-left           ; how many more summaries it may ask for
  conversation-corrections-left         ; how many more answers may fail to be JSON
  conversation-options                  ; the fields of its requests other than the messages
  conversation-given                    ; the messages of the latest, if they are not its own
  conversation-question                 ; the number of the message that is being answered
  conversation-today                    ; the number of that day's first message
  conversation-cut                      ; the number of the first that is not summarised
  conversation-summaries                ; oldest first
  conversation-stamp                    ; what the rest, which is only a cache, was made for
  conversation-steps                    ; see STEP-AT
  conversation-system                   ; see SYSTEM-STEP
  conversation-view)

(defvar *conversation* nil)

(defmacro current (field)
  "(current cut) stands for (conversation-cut *conversation*)."
  `(,(%intern (%join "CONVERSATION-" (%name field))) *conversation*))

(defun agent-call (conversation function arguments)
  (let ((*conversation* conversation))
    (apply function arguments)))

(defun new-conversation (file branch-p &optional (messages (vector)) origin numbers)
  (%make 'conversation file branch-p *conversation* messages origin numbers 10 2
         nil nil nil nil nil nil nil nil nil nil))

(defun agent-messages (same new)
  "Keep the first SAME messages, and add the NEW ones."
  (when (< same (message-count))
    (setf (current question) nil))      ; so that all that was worked out from them is, again
  (setf (current messages) (%add (subseq (current messages) 0 same) (coerce new 'vector))))

(defun outermost (&optional (conversation *conversation*))
  (if (and conversation (conversation-parent conversation))
      (outermost (conversation-parent conversation))
      conversation))

(defun own-messages ()
  "Return the messages of the user's own conversation, whether or not it is in progress."
  (if (and *conversation* (not (conversation-branch-p (outermost))))
      (conversation-messages (outermost))
      (%service :recall (setting :memory))))

(defun message-count ()
  (length (current messages)))

(defun stored (i)
  "Return message number I, or NIL."
  (and (< i (message-count)) (aref (current messages) i)))

(defun first-message ()
  (if (role-p "system" (stored 0)) 1 0))

(defun result-p (i)
  (role-p "tool" (stored i)))

(defun question-p (i)
  "Is message number I sent as the user's? So is any whose role a server might not know."
  (and (stored i) (not (result-p i)) (not (role-p "assistant" (stored i)))))

(defun question-before (end)
  (loop for i downfrom (1- end) above 0 until (question-p i) finally (return (max i 0))))

(defun next-step (i)
  "Return where the first step from message number I on begins. A step is a message together with
the results of its calls."
  (loop while (result-p i) do (incf i))
  i)

(defun last-step (end)
  (loop for i downfrom (1- end) while (and (> i 0) (result-p i)) finally (return i)))

(defun agent-question (question skills)
  "Return QUESTION, which is to follow the messages, with its date, its notes and its data."
  (let ((notes (changed-notes skills)))
    `(("date" . ,(%service :now))
      ,@(and notes `(("notes" . ,(notes-field notes))))
      ,@(if (and *data* (not (current branch-p))) (with-data question) question))))
