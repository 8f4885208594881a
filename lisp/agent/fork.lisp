;;;; Sub-agents. One is the same loop on another file, a branch, whose first message names its
;;;; parent and the number of the message that it forked at.

(defvar *nesting* 0 "How many sub-agents deep the conversation in progress is.")

(defun branch-names ()
  (and (memory-file) (%folder-names (beside (memory-file) ".branches/"))))

(defun branch-file (name)
  (beside (memory-file) (%join ".branches/" name ".json")))

(defun existing-branch (name)
  (if (member (%join name ".json") (branch-names) :test #'equal)
      (branch-file name)
      (error "There is no branch called ~s." name)))

(defun new-branch-name ()
  (loop with taken = (branch-names)
        for number from 1
        for name = (format nil "branch-~d" number)
        unless (member (%join name ".json") taken :test #'equal) return name))

(defun sub-agent (task fork-p)
  "Return a vector of the name of the branch, if one was saved, and the answer or else the failure."
  (cond ((>= *nesting* 3) (error "Sub-agents can nest only 3 deep. Do this task yourself."))
        ((blank-text-p task) (error "The task is empty.")))
  (%service "check")
  (with-lock
    (let* ((name (new-branch-name))
           (file (branch-file name))
           (opening (coerce `(,@(branch-opening fork-p)
                              (("date" . ,(%service "now")) ,@(message "user" task)))
                            'vector))
           (answer nil)
           (failure (failure-of (let ((*nesting* (1+ *nesting*)))
                                  (with-new-conversation
                                    (setf answer (%service "branch" opening file)))))))
      (vector (and file (probe-file file) name) answer (second failure)))))

(defun branch-opening (fork-p)
  "A fork copies what its parent was last sent, which is as much history as fits a request."
  (if *messages*
      (let ((prompt (if fork-p
                        (stored-prompt)
                        (%join (%service "system-prompt") " Another agent has given you a task: "
                               "do it, and reply with the result alone."))))
        `((("parent" . ,(file-namestring (or *file* ""))) ("forked_at" . ,(length *messages*))
           ,@(message "system" prompt))
          ,@(and fork-p (view))))
      (with-new-conversation            ; the user typed the form, so the parent is the memory
        (open-conversation (coerce (recall (memory-file)) 'list) (memory-file) nil)
        (make-room)
        (branch-opening fork-p))))
