;;;; Sub-agents. One is the same loop on another file, a branch, whose first message names its
;;;; parent and the number of the message that it forked at.

(defun branch-names ()
  (%service :names (side-file ".branches")))

(defun branch-file (name)
  (side-file (%join ".branches/" name ".json")))

(defun existing-branch (name)
  (if (member (%join name ".json") (branch-names) :test #'equal)
      (branch-file name)
      (error "There is no branch called ~s." name)))

(defun new-branch-name ()
  (loop with taken = (branch-names)
        for number from 1
        for name = (format nil "branch-~d" number)
        unless (member (%join name ".json") taken :test #'equal) return name))

(defun serve-agent (task fork-p)
  "Return a vector of the name of the branch, if one was saved, and the answer or else the failure."
  (when (blank-text-p task)
    (error "The task is empty."))
  (with-lock
    (let* ((name (new-branch-name))
           (opening (coerce `(,@(branch-opening fork-p) ,(message "user" task)) 'vector))
           (answer nil)
           (failure (failure-of (setf answer (%service :branch opening (branch-file name))))))
      (vector (and (member (%join name ".json") (branch-names) :test #'equal) name)
              answer (second failure)))))

(defun branch-opening (fork-p)
  "A fork copies what its parent was last sent, which is as much history as fits a request."
  (let ((*conversation* (or *conversation* ; or else the user typed the form
                            (new-conversation (setting :memory) nil (own-messages)))))
    (let ((origin `(("parent" . ,(file-namestring (or (current file) "")))
                    ("forked_at" . ,(message-count)))))
      (if fork-p
          (let ((view (own-view)))
            `((,@origin ("notes" . ,(notes-field (system-notes)))
                        ,@(message "system" (stored-prompt)))
              ,@(mapcar #'with-media-by-name (rest (marked-list view)))))
          `((,@origin ,@(message "system"
                                 (%join (%service :system-prompt) " Another agent has given you a "
                                        "task: do it, and reply with the result alone."))))))))
